#include "daemon/service.h"

#include "daemon/inventory/pci.h"
#include "daemon/journal.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"
#include "proto/util/text.h"
#include "proto/wire/params.h"

#include <sys/param.h>

#define MAX_AGE_DEFAULT_MS 1000
#define SUBSCRIBER_POLL_MS 2000
/* Each reading restarts a Radeon's 5 s autosuspend delay, so polling it must leave a longer gap. */
#define SLEEPER_MAX_AGE_MS 7000

enum {
	CHANGED_INVENTORY = 1 << 0,
	CHANGED_HEALTH = 1 << 1,
};

/* Brings service->state up to date, and tells subscribers if it has changed. Needs fresh readings.
 */
static void announce_changes(struct service *service)
{
	const struct inventory *inventory = service->node.inventory;
	static const char *const health_keys[] = { "usable_physical_gpus", "problems", "healthy" };
	struct call call = { inventory, .live = monitor_live(&service->monitor) };
	unsigned int changes = service->inventory_changed ? CHANGED_INVENTORY : 0;
	struct error ignored;
	json_t *state;

	method_health(&call, &state, &ignored);
	json_put(state, "gpu_count", json_integer((json_int_t)inventory->gpu_count));
	array_foreach(key, health_keys) {
		const json_t *now = json_object_get(state, *key),
			     *before = json_object_get(service->state, *key);

		if (now != before && !json_equal(now, before))
			changes |= CHANGED_HEALTH;
	}
	json_decref(service->state);
	service->state = state;
	service->inventory_changed = false;
	if (changes)
		server_announce(service->server, changes);
}

static json_t *describe_changes(void *data, unsigned int changes)
{
	struct service *service = data;
	json_t *params = json_copy(service->state), *names = json_array();

	if (changes & CHANGED_INVENTORY)
		json_array_append_new(names, json_string("inventory"));
	if (changes & CHANGED_HEALTH)
		json_array_append_new(names, json_string("health"));
	json_put(params, "changes", names);
	return params;
}

static void check_for_subscribers(struct service *service, int64_t not_before_us)
{
	if (server_get_stats(service->server).subscribers &&
	    monitor_refresh(&service->monitor, not_before_us))
		announce_changes(service);
}

/* Instincts have no runtime power management, and an APU's GPU does not power off. */
static bool any_gpu_may_sleep(const struct inventory *inventory)
{
	for (size_t i = 0; i < inventory->gpu_count; i++)
		if (!pci_is_instinct(json_get_int(inventory->gpus[i].json, "chip_id", 0)) &&
		    !json_get_bool(inventory->gpus[i].json, "integrated"))
			return true;
	return false;
}

static void on_poll_timer(uv_timer_t *timer)
{
	struct service *service = timer->data;
	int64_t max_age_ms = any_gpu_may_sleep(service->node.inventory) ? SLEEPER_MAX_AGE_MS
									: MAX_AGE_DEFAULT_MS;

	if (!server_get_stats(service->server).subscribers)
		uv_timer_stop(timer);
	check_for_subscribers(service, clock_now_us() - max_age_ms * US_PER_MS);
}

static void on_round(void *data)
{
	struct service *service = data;

	server_wake(service->server);
	check_for_subscribers(service, 0);
}

static void on_inventory(void *data)
{
	struct service *service = data;
	struct error ignored;

	journal_inventory(service->node.inventory, &service->logged_problems);
	monitor_set_inventory(&service->monitor, service->node.inventory);
	json_decref(service->whole_query);
	method_query(&(struct call){ .inventory = service->node.inventory }, &service->whole_query,
		     &ignored);
	server_cache_result(service->server, service->whole_query);
	service->inventory_changed = true;
	on_round(service);
}

static int await_readings(struct service *service, const struct request *request,
			  const json_t *params, struct error *err)
{
	json_int_t max_age_ms = MAX_AGE_DEFAULT_MS;

	if (params_get_count(params, "max_age_ms", &max_age_ms, err) < 0)
		return -EINVAL;
	max_age_ms = MIN(max_age_ms, INT32_MAX);
	return monitor_refresh(&service->monitor, request->first_tried_us - max_age_ms * US_PER_MS)
		       ? 0
		       : -EAGAIN;
}

static int call_subscribe(struct service *service, struct request *request, json_t **result,
			  struct error *err)
{
	int r = service->node.inventory ? await_readings(service, request, NULL, err) : -EAGAIN;

	if (r < 0)
		return r;
	announce_changes(service);
	request->subscribe = true;
	if (!uv_is_active((uv_handle_t *)&service->poll_timer))
		uv_timer_start(&service->poll_timer, on_poll_timer, SUBSCRIBER_POLL_MS,
			       SUBSCRIBER_POLL_MS);
	*result = describe_changes(service, 0);
	return 0;
}

static int call_stats(struct service *service, struct request *request UNUSED, json_t **result,
		      struct error *err UNUSED)
{
	struct server_stats stats = server_get_stats(service->server);
	json_t *out = json_pack("{ss}", "version", PACKAGE_VERSION);
	const struct node *node = &service->node;

	json_object_set(out, "instance", node->instance);
	json_put(out, "probes", json_integer((json_int_t)node->probes.started));
	json_put(out, "probe_failures", json_integer((json_int_t)node->probes.failed));
	if (node->inventory) {
		json_object_set(out, "generation",
				json_object_get(node->inventory->json, "generation"));
		json_put(out, "last_probe_ms",
			 json_integer((json_int_t)node->probes.last_duration_ms));
	}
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

/* The methods that are about the daemon rather than an inventory. None takes params. */
static const struct own_method {
	const char *name;
	int (*run)(struct service *service, struct request *request, json_t **result,
		   struct error *err);
} own_methods[] = {
	{ "subscribe", call_subscribe },
	{ "stats", call_stats },
};

static int call_method(struct service *service, struct request *request,
		       const struct method *method, const json_t *params, json_t **result,
		       struct error *err)
{
	struct call call = { service->node.inventory, params, .peer = &request->peer };
	int r;

	if (!call.inventory)
		return -EAGAIN;
	if (method->run == method_query && !json_object_size(params) && !json_array_size(params)) {
		*result = json_incref(service->whole_query);
		return 0;
	}
	if (method_needs(method, params) & NEEDS_READINGS) {
		r = await_readings(service, request, params, err);
		if (r < 0)
			return r;
		call.live = monitor_live(&service->monitor);
	}
	return method_run(method, &call, result, err);
}

static int unknown_method(const char *name, struct error *err)
{
	struct suggestion suggestion = { .typed = name };

	for (const struct method *method = methods; method->name; method++)
		suggestion_offer(&suggestion, method->name);
	array_foreach(method, own_methods)
		suggestion_offer(&suggestion, method->name);
	return error_set(err, -EOPNOTSUPP, "unknown method '%.64s'%s; see gpuinfo-protocol(7)",
			 name, suggestion_hint(&suggestion));
}

static int answer(void *data, struct request *request, json_t **result, struct error *err)
{
	const char *name = request->method;
	const json_t *params = request->params;
	const struct method *method = method_find(name);

	/* No method has an effect other than its reply, so a notification needs no work. */
	if (request->is_notification)
		return 0;
	if (method)
		return call_method(data, request, method, params, result, err);
	array_foreach(own, own_methods)
		if (!strcmp(own->name, name))
			return params_check_names(params, "", err) < 0
				       ? -EINVAL
				       : own->run(data, request, result, err);
	return unknown_method(name, err);
}

int service_start(struct service *service, uv_loop_t *loop, int listener_fd,
		  struct node_config config)
{
	const struct handler handler = { answer, describe_changes, service };
	int r;

	*service = (struct service){ .monitor = { .on_round = on_round, .data = service } };
	config.on_change = on_inventory;
	config.data = service;
	service->server = server_new(loop, listener_fd, &handler);
	r = node_start(&service->node, loop, &config);
	if (r < 0)
		return r;
	monitor_start(&service->monitor, loop);
	uv_timer_init(loop, &service->poll_timer);
	service->poll_timer.data = service;
	return 0;
}

void service_close(struct service *service)
{
	server_close(service->server);
	monitor_close(&service->monitor);
	node_close(&service->node);
	uv_close((uv_handle_t *)&service->poll_timer, NULL);
}

void service_free(struct service *service)
{
	node_free(&service->node);
	json_decref(service->state);
	json_decref(service->whole_query);
	json_decref(service->logged_problems);
}
