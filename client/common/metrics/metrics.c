#include "client/common/metrics/metrics.h"

#include "client/common/metrics/families.h"
#include "proto/method/method.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>

struct metrics_collector {
	struct buffer query_params;
	json_t *inventory_id; /* NULL until an inventory has come */
	struct buffer inventory_metrics;
};

struct request {
	const char *method, *params;
	const struct scope *scopes;
	bool may_be_unknown; /* if the daemon does not know, only these metrics are left out */
};

enum {
	STATUS,
	HEALTH,
	PROCESSES,
	STATS,
	QUERY,
	REQUEST_COUNT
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

static int receive_result(struct gpuinfo_client *client, const struct request *request,
			  json_t **out, struct error *err)
{
	const char *text;
	size_t len;
	int r = gpuinfo_client_wait(client, &text, &len);

	if (r == -ENODATA && request->may_be_unknown)
		return 0;
	if (r < 0)
		return error_set(err, r, "%s", gpuinfo_client_get_error(client));
	*out = json_loadb(text, len, 0, NULL);
	return *out ? 0 : error_set(err, -EPROTO, "the daemon's reply makes no sense");
}

/*
 * Sends all the requests before it waits for the first result. It receives them all even after a
 * failure, so that none is left over for the next scrape, and reports the first failure.
 */
static int ask(struct gpuinfo_client *client, const struct request *requests, size_t count,
	       json_t **results, struct error *err)
{
	struct error ignored;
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
			r = receive_result(client, &requests[i], &results[i], err);
		else
			receive_result(client, &requests[i], &results[i], &ignored);
	}
	return r;
}

/* Results with equal ids rest on the same inventory. */
static json_t *new_inventory_id(const json_t *result)
{
	return json_copy_members(json_object(), result, NAMES("instance", "generation"));
}

static bool has_inventory_of(const struct metrics_collector *collector, const json_t *result)
{
	json_t *id = new_inventory_id(result);
	bool same = json_equal(id, collector->inventory_id);

	json_decref(id);
	return same;
}

/* Takes the reference of @inventory. */
static void keep_inventory(struct metrics_collector *collector, json_t *inventory)
{
	json_decref(collector->inventory_id);
	collector->inventory_id = new_inventory_id(inventory);
	collector->inventory_metrics.len = 0;
	families_write(query_scopes, inventory, &collector->inventory_metrics);
	json_decref(inventory);
	/* No scrape needs this much memory again until the node changes. */
	malloc_trim(0);
}

int metrics_collector_run(struct metrics_collector *collector, struct gpuinfo_client *client,
			  struct buffer *out, struct error *err)
{
	const struct request requests[REQUEST_COUNT] = {
		[STATUS] = { "status", "{\"max_age_ms\":0}", status_scopes, false },
		[HEALTH] = { "health", NULL, health_scopes, false },
		[PROCESSES] = { "processes", "{\"summary\":true}", processes_scopes, true },
		[STATS] = { "stats", NULL, stats_scopes, false },
		[QUERY] = { "query", buffer_text(&collector->query_params), query_scopes, false },
	};
	json_t *results[REQUEST_COUNT] = { 0 };
	/* The query comes last, so that it can be left out once there is an inventory. */
	int r = ask(client, requests, collector->inventory_id ? QUERY : REQUEST_COUNT, results,
		    err);

	if (r == 0 && !results[QUERY] && !has_inventory_of(collector, results[STATS]))
		r = ask(client, &requests[QUERY], 1, &results[QUERY], err);
	for (size_t i = 0; i < QUERY; i++) {
		if (r == 0)
			families_write(requests[i].scopes, results[i], out);
		json_decref(results[i]);
	}
	if (results[QUERY])
		keep_inventory(collector, results[QUERY]);
	if (r == 0)
		buffer_add(out, collector->inventory_metrics.data,
			   collector->inventory_metrics.len);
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
