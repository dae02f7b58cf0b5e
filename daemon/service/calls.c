#include "daemon/service/calls.h"

#include "proto/util/clock.h"
#include "proto/util/json.h"
#include "proto/util/text.h"
#include "proto/wire/params.h"

#include <errno.h>
#include <sys/param.h>

/* Readings are shared among clients for this long, unless one asks for fresher ones. */
#define MAX_AGE_DEFAULT_MS 1000

/* The earliest time at which what the request is answered from may have been read. */
static int find_not_before(const struct request *request, json_int_t max_age_ms,
			   int64_t *not_before_us, struct error *err)
{
	int r = params_get_count(request->params, "max_age_ms", &max_age_ms, err);

	*not_before_us = request->first_tried_us - MIN(max_age_ms, INT32_MAX) * US_PER_MS;
	return r;
}

int calls_await_processes(const struct call_context *context, const struct request *request,
			  bool sampled, const json_t **processes, struct error *err)
{
	int64_t not_before_us;

	if (find_not_before(request, sampled ? INT32_MAX : 0, &not_before_us, err) < 0)
		return -EINVAL;
	return tracker_refresh(context->tracker, publisher_inventory(context->publisher), !sampled,
			       not_before_us, processes, err);
}

static void release_lookup(void *lookup)
{
	lookup_free(lookup);
}

int calls_await_permission(const struct call_context *context, struct request *request,
			   const struct permission **permission, struct error *err)
{
	if (!request->state) {
		struct caller caller = { request->peer, request->connected_us };

		request->state =
			tracker_look_up(context->tracker, &caller, context->private_processes);
		request->release = release_lookup;
	}
	return lookup_result(request->state, permission, err);
}

static void release_read(void *read)
{
	store_read_free(read);
}

void calls_begin_read(struct request *request, struct store_read *read)
{
	if (request->state)
		request->release(request->state);
	request->state = read;
	request->release = release_read;
}

bool calls_has_begun_read(const struct request *request)
{
	return request->release == release_read;
}

int calls_finish_read(const struct call_context *context, const struct request *request,
		      json_t **result, struct error *err)
{
	json_t *output;
	int r = store_read_result(request->state, &output, err);

	if (r < 0)
		return r;
	*result = inventory_new_result(publisher_inventory(context->publisher));
	json_object_update_new(*result, output);
	return 0;
}

static int call_subscribe(const struct call_context *context, struct request *request,
			  json_t **result, struct error *err UNUSED)
{
	request->subscribe = true;
	*result = publisher_describe(context->publisher, 0);
	return 0;
}

static int call_stats(const struct call_context *context, struct request *request UNUSED,
		      json_t **result, struct error *err UNUSED)
{
	const struct inventory *inventory = publisher_inventory(context->publisher);
	struct server_stats stats = server_get_stats(context->server);
	json_t *out = json_pack("{ss}", "version", PACKAGE_VERSION);

	node_add_stats(context->node, out);
	if (inventory)
		json_object_set(out, "generation", json_object_get(inventory->json, "generation"));
	json_put(out, "requests", json_integer((json_int_t)stats.requests));
	json_put(out, "request_errors", json_integer((json_int_t)stats.errors));
	json_put(out, "connections", json_integer((json_int_t)stats.connections));
	json_put(out, "connections_accepted", json_integer((json_int_t)stats.accepted));
	json_put(out, "connections_refused", json_integer((json_int_t)stats.refused));
	json_put(out, "connections_dropped", json_integer((json_int_t)stats.dropped));
	json_put(out, "subscribers", json_integer((json_int_t)stats.subscribers));
	*result = out;
	return 0;
}

static const struct daemon_method {
	const char *name;
	const char *params; /* their names, separated by spaces */
	daemon_method_fn *run;
	bool answers_at_once; /* even before the first probe has ended */
	bool has_effect;      /* other than its reply */
	bool needs_store;
} daemon_methods[] = {
	{ "subscribe", "", .run = call_subscribe },
	{ "stats", "", call_stats, .answers_at_once = true },
	{ "events", "since gpu after limit", call_events, .needs_store = true },
	{ "clear", "gpus codes", call_clear, .has_effect = true, .needs_store = true },
	{ "processes", "gpu job summary max_age_ms", .run = call_processes },
	{ "jobs", "id gpu since limit", call_jobs, .needs_store = true },
};

static int run_daemon_method(const struct call_context *context, const struct daemon_method *method,
			     struct request *request, json_t **result, struct error *err)
{
	if (request->is_notification && !method->has_effect)
		return 0;
	if (params_check_names(request->params, method->params, err) < 0)
		return -EINVAL;
	if (method->needs_store && !context->store)
		return error_set(err, -ENODATA, "a private gpuinfod keeps no history");
	if (!method->answers_at_once && !publisher_inventory(context->publisher))
		return -EAGAIN;
	return method->run(context, request, result, err);
}

/* Gets what @needs names, as fresh as the request asks for. Returns 0, -EAGAIN or -EINVAL. */
static int await_live(const struct call_context *context, const struct request *request,
		      unsigned int needs, struct live *live, struct error *err)
{
	const json_t *processes = NULL;
	int64_t not_before_us;
	bool waits = false;

	if (find_not_before(request, MAX_AGE_DEFAULT_MS, &not_before_us, err) < 0)
		return -EINVAL;
	if (needs & NEEDS_PROCESSES)
		waits = calls_await_processes(context, request, false, &processes, err) == -EAGAIN;
	if (needs & NEEDS_READINGS) {
		if (!sampler_refresh(context->sampler, not_before_us))
			return -EAGAIN;
		*live = sampler_live(context->sampler);
	}
	live->processes = processes;
	return waits ? -EAGAIN : 0;
}

static int run_method(const struct call_context *context, const struct method *method,
		      struct request *request, json_t **result, struct error *err)
{
	struct live live = { 0 };
	struct call call = { .inventory = publisher_inventory(context->publisher),
			     .params = request->params,
			     .live = &live,
			     .peer = &request->peer };
	unsigned int needs = method_needs(method, call.params);
	int r;

	if (request->is_notification)
		return 0;
	if (!call.inventory)
		return -EAGAIN;
	if (method->run == method_query && !json_object_size(call.params) &&
	    !json_array_size(call.params)) {
		*result = publisher_whole_query(context->publisher);
		return 0;
	}
	r = needs ? await_live(context, request, needs, &live, err) : 0;
	return r < 0 ? r : method_run(method, &call, result, err);
}

static int refuse_unknown(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct method *method = methods; method->name; method++)
		suggestion_offer(&suggestion, method->name);
	array_foreach(method, daemon_methods)
		suggestion_offer(&suggestion, method->name);
	return error_set(err, -EOPNOTSUPP, "unknown method '%.64s'%s; see gpuinfo-protocol(7)",
			 name, suggestion_hint(&suggestion));
}

int calls_answer(const struct call_context *context, struct request *request, json_t **result,
		 struct error *err)
{
	const struct method *method = method_find(request->method);

	if (method)
		return run_method(context, method, request, result, err);
	array_foreach(own, daemon_methods)
		if (!strcmp(own->name, request->method))
			return run_daemon_method(context, own, request, result, err);
	return refuse_unknown(request->method, err);
}
