#include "client/common/metrics/metrics.h"

#include "client/common/metrics/families.h"
#include "proto/method/method.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <errno.h>
#include <stdlib.h>

struct metrics_collector {
	struct buffer query_params;
	json_t *inventory_id; /* NULL until an inventory has come */
	struct buffer inventory_metrics;
	bool inventory_is_current; /* by the latest result */
};

struct metrics_request {
	const char *method, *params;
	const struct scope *scopes;
	bool may_be_unknown; /* if the daemon does not know, only these metrics are left out */
};

static void add_up(struct buffer *out, bool up)
{
	json_t *result = json_pack("{sb}", "up", up);

	families_write(up_scopes, result, out);
	json_decref(result);
}

void metrics_add_down(struct buffer *out)
{
	add_up(out, false);
}

struct metrics_collector *metrics_collector_new(void)
{
	struct metrics_collector *collector = xcalloc(1, sizeof(*collector));
	/* Parsed, the whole inventory would take more memory than all the rest of the program. */
	json_t *params = json_pack("{s[ss] so}", "include", "runtime", "driver", "fields",
				   families_list_keys(query_scopes, "gpus"));

	buffer_add_json(&collector->query_params, params);
	json_decref(params);
	return collector;
}

void metrics_collector_free(struct metrics_collector *collector)
{
	if (!collector)
		return;
	buffer_free(&collector->query_params);
	json_decref(collector->inventory_id);
	buffer_free(&collector->inventory_metrics);
	free(collector);
}

/* Results with equal ids rest on the same inventory. */
static json_t *new_inventory_id(const json_t *result)
{
	return json_copy_members(json_object(), result, NAMES("instance", "generation"));
}

/* Takes the reference of @inventory. */
static void keep_inventory(struct metrics_collector *collector, json_t *inventory)
{
	json_decref(collector->inventory_id);
	collector->inventory_id = new_inventory_id(inventory);
	collector->inventory_metrics.len = 0;
	families_write(query_scopes, inventory, &collector->inventory_metrics);
	json_decref(inventory);
}

/* Takes the reference of @result. */
static void add_result(struct metrics_collector *collector, const struct scope *scopes,
		       json_t *result, struct buffer *out)
{
	json_t *id = new_inventory_id(result);

	collector->inventory_is_current = json_equal(id, collector->inventory_id);
	families_write(scopes, result, out);
	json_decref(id);
	json_decref(result);
}

static int receive(struct metrics_collector *collector, struct gpuinfo_client *client,
		   const struct metrics_request *request, struct buffer *out, struct error *err)
{
	const char *text;
	json_t *result;
	size_t len;
	int r = gpuinfo_client_wait(client, &text, &len);

	if (r == -ENODATA && request->may_be_unknown)
		return 0;
	if (r < 0)
		return error_set(err, r, "%s", gpuinfo_client_get_error(client));
	result = json_loadb(text, len, 0, NULL);
	if (!result)
		return error_set(err, -EPROTO, "the daemon's reply makes no sense");
	if (request->scopes == query_scopes)
		keep_inventory(collector, result);
	else
		add_result(collector, request->scopes, result, out);
	return 0;
}

/*
 * Sends all the requests first, so that the daemon works on the next while we write out the last.
 * It receives them all even after a failure, so that none is left over for the next scrape, and
 * reports the first failure.
 */
static int ask(struct metrics_collector *collector, struct gpuinfo_client *client,
	       const struct metrics_request *requests, size_t count, struct buffer *out,
	       struct error *err)
{
	const char *ignored;
	size_t sent;
	int r = 0;

	for (sent = 0; sent < count; sent++) {
		r = gpuinfo_client_send(client, requests[sent].method, requests[sent].params);
		if (r < 0) {
			error_format(err, "%s", gpuinfo_client_get_error(client));
			break;
		}
	}
	for (size_t i = 0; i < sent; i++) {
		if (r == 0)
			r = receive(collector, client, &requests[i], out, err);
		else
			gpuinfo_client_wait(client, &ignored, NULL);
	}
	return r;
}

int metrics_collector_run(struct metrics_collector *collector, struct gpuinfo_client *client,
			  struct buffer *out, struct error *err)
{
	/* The inventory comes first, so that it is parsed while the daemon reads the sensors. */
	const struct metrics_request requests[] = {
		{ "query", buffer_text(&collector->query_params), query_scopes, false },
		{ "status", "{\"max_age_ms\":0}", status_scopes, false },
		{ "health", NULL, health_scopes, false },
		{ "processes", "{\"summary\":true}", processes_scopes, true },
		{ "stats", NULL, stats_scopes, false },
	};
	size_t skipped = collector->inventory_id ? 1 : 0, len_before = out->len;
	int r = ask(collector, client, requests + skipped, ARRAY_SIZE(requests) - skipped, out,
		    err);

	if (r == 0 && !collector->inventory_is_current)
		r = ask(collector, client, requests, 1, out, err);
	if (r == 0)
		buffer_add(out, collector->inventory_metrics.data,
			   collector->inventory_metrics.len);
	else
		out->len = len_before;
	add_up(out, r == 0);
	return r;
}

int metrics_add_saved(const struct inventory *inventory, struct buffer *out, struct error *err)
{
	json_t *health;
	int r = method_health(&(struct call){ .inventory = inventory }, &health, err);

	if (r < 0)
		return r;
	families_write(health_scopes, health, out);
	families_write(query_scopes, inventory->json, out);
	json_decref(health);
	return 0;
}
