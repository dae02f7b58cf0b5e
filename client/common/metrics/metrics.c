#include "client/common/metrics/metrics.h"

#include "client/common/metrics/family.h"
#include "proto/method/method.h"
#include "proto/util/json.h"

#include <errno.h>
#include <malloc.h>

static void add_up(struct buffer *out, bool up)
{
	buffer_puts(out, "# HELP gpuinfo_up Whether gpuinfod answered\n# TYPE gpuinfo_up gauge\n");
	buffer_puts(out, up ? "gpuinfo_up 1\n" : "gpuinfo_up 0\n");
}

void metrics_add_down(struct buffer *out)
{
	add_up(out, false);
}

/* Adds the metrics in a result, and sets @generation to what tells its inventory from others. */
static int add_result(const struct scope *scopes, const char *text, size_t len,
		      struct buffer *generation, struct buffer *out, struct error *err)
{
	json_t *result = json_loadb(text, len, 0, NULL);

	if (!result)
		return error_set(err, -EPROTO, "the daemon's reply makes no sense");
	families_write(scopes, result, out);
	if (generation) {
		generation->len = 0;
		buffer_add_json_member(generation, "instance", json_object_get(result, "instance"));
		buffer_add_json_member(generation, "generation",
				       json_object_get(result, "generation"));
	}
	json_decref(result);
	return 0;
}

struct question {
	const char *method, *params;
	const struct scope *scopes;
};

static int ask(struct gpuinfo_client *client, const struct question *question,
	       struct buffer *generation, struct buffer *out, struct error *err)
{
	const char *text;
	size_t len;
	int r = gpuinfo_client_call(client, question->method, question->params, &text, &len);

	if (r < 0)
		return error_set(err, r, "%s", gpuinfo_client_get_error(client));
	return add_result(question->scopes, text, len, generation, out, err);
}

/* Parsed, the whole inventory would take more memory than all the rest of the program. */
static int fetch_inventory(struct metrics *metrics, struct gpuinfo_client *client,
			   struct error *err)
{
	json_t *fields = families_list_keys(query_scopes, "gpus");
	struct buffer params = { 0 };
	struct question query = { "query", NULL, query_scopes };
	int r;

	buffer_puts(&params, "{\"include\":[\"runtime\",\"driver\"]");
	buffer_add_json_member(&params, "fields", fields);
	buffer_putc(&params, '}');
	query.params = buffer_text(&params);
	metrics->generation.len = metrics->inventory.len = 0;
	r = ask(client, &query, &metrics->generation, &metrics->inventory, err);
	json_decref(fields);
	buffer_free(&params);
	malloc_trim(0);
	return r;
}

static int add_inventory(struct metrics *metrics, struct gpuinfo_client *client,
			 const char *generation, struct buffer *out, struct error *err)
{
	int r = strcmp(generation, buffer_text(&metrics->generation))
			? fetch_inventory(metrics, client, err)
			: 0;

	buffer_add(out, metrics->inventory.data, metrics->inventory.len);
	return r;
}

int metrics_collect(struct metrics *metrics, struct gpuinfo_client *client, struct buffer *out,
		    struct error *err)
{
	/* Health is judged by the readings that status has just taken. */
	static const struct question questions[] = {
		{ "status", "{\"max_age_ms\":0}", status_scopes },
		{ "health", NULL, health_scopes },
		{ "stats", NULL, stats_scopes },
	};
	struct buffer generation = { 0 };
	size_t start = out->len;
	int r = 0;

	for (size_t i = 0; r == 0 && i < ARRAY_SIZE(questions); i++)
		r = ask(client, &questions[i], &generation, out, err);
	if (r == 0)
		r = add_inventory(metrics, client, buffer_text(&generation), out, err);
	if (r < 0)
		out->len = start;
	add_up(out, r == 0);
	buffer_free(&generation);
	return r;
}

void metrics_free(struct metrics *metrics)
{
	buffer_free(&metrics->generation);
	buffer_free(&metrics->inventory);
}

int metrics_from_inventory(json_t *saved, struct buffer *out, struct error *err)
{
	json_t *health = NULL;
	struct inventory *inventory;
	int r = inventory_new(json_incref(saved), &inventory, err);

	if (r < 0)
		return r;
	r = method_health(&(struct call){ .inventory = inventory }, &health, err);
	if (r == 0) {
		families_write(health_scopes, health, out);
		families_write(query_scopes, inventory->json, out);
	}
	json_decref(health);
	inventory_unref(inventory);
	return r;
}
