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
	struct call call = { inventory, NULL, monitor_live(&service->monitor) };
	unsigned int changes = service->inventory_changed ? CHANGED_INVENTORY : 0;
	struct buffer *state = &service->state;
	struct error ignored;
	const char *health;
	json_t *result;

	state->len = 0;
	method_health(&call, &result, &ignored);
	buffer_add_json(state, result);
	json_decref(result);
	state->len--;
	health = strstr(buffer_text(state), ",\"usable_physical_gpus\":");
	if (strcmp(health, buffer_text(&service->health)) != 0) {
		changes |= CHANGED_HEALTH;
		service->health.len = 0;
		buffer_puts(&service->health, health);
	}
	buffer_add_json_uint_member(state, "gpu_count", inventory->gpu_count);
	service->inventory_changed = false;
	if (changes)
		server_announce(&service->server, changes);
}

static void write_event(void *data, unsigned int changes, struct buffer *out)
{
	static const char *const lists[] = { "", "\"inventory\"", "\"health\"",
					     "\"inventory\",\"health\"" };
	struct service *service = data;

	buffer_printf(
		out,
		"{\"jsonrpc\":\"2.0\",\"method\":\"changed\",\"params\":%s,\"changes\":[%s]}}\n",
		buffer_text(&service->state), lists[changes]);
}

static void check_for_subscribers(struct service *service, int64_t not_before_us)
{
	if (service->server.stats.subscribers && monitor_refresh(&service->monitor, not_before_us))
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

	if (!service->server.stats.subscribers)
		uv_timer_stop(timer);
	check_for_subscribers(service, clock_now_us() - max_age_ms * US_PER_MS);
}

static void on_round(void *data)
{
	struct service *service = data;

	server_wake(&service->server);
	check_for_subscribers(service, 0);
}

static void on_inventory(void *data)
{
	struct service *service = data;

	journal_inventory(service->node.inventory, &service->logged_problems);
	monitor_set_inventory(&service->monitor, service->node.inventory);
	server_forget_inventory(&service->server);
	service->inventory_changed = true;
	on_round(service);
}

static int await_readings(struct service *service, const struct conn *conn, const json_t *params,
			  struct error *err)
{
	json_int_t max_age_ms = MAX_AGE_DEFAULT_MS;

	if (params_get_count(params, "max_age_ms", &max_age_ms, err) < 0)
		return -EINVAL;
	max_age_ms = MIN(max_age_ms, INT32_MAX);
	return monitor_refresh(&service->monitor, conn->asked_us - max_age_ms * US_PER_MS)
		       ? 0
		       : -EAGAIN;
}

static int call_subscribe(struct service *service, struct conn *conn, struct buffer *out,
			  struct error *err)
{
	int r = service->node.inventory ? await_readings(service, conn, NULL, err) : -EAGAIN;

	if (r < 0)
		return r;
	announce_changes(service);
	conn_subscribe(conn);
	if (!uv_is_active((uv_handle_t *)&service->poll_timer))
		uv_timer_start(&service->poll_timer, on_poll_timer, SUBSCRIBER_POLL_MS,
			       SUBSCRIBER_POLL_MS);
	buffer_printf(out, "%s,\"changes\":[]}", buffer_text(&service->state));
	return 0;
}

static int call_stats(struct service *service, struct conn *conn UNUSED, struct buffer *out,
		      struct error *err UNUSED)
{
	const struct server *server = &service->server;
	const struct node *node = &service->node;

	buffer_puts(out, "{\"version\":\"" PACKAGE_VERSION "\"");
	buffer_add_json_member(out, "instance", node->instance);
	buffer_add_json_uint_member(out, "probes", node->probes.started);
	buffer_add_json_uint_member(out, "probe_failures", node->probes.failed);
	if (node->inventory) {
		buffer_add_json_member(out, "generation",
				       json_object_get(node->inventory->json, "generation"));
		buffer_add_json_uint_member(out, "last_probe_ms", node->probes.last_duration_ms);
	}
	buffer_add_json_uint_member(out, "requests", server->stats.requests);
	buffer_add_json_uint_member(out, "request_errors", server->stats.errors);
	buffer_add_json_uint_member(out, "connections", server->stats.connections);
	buffer_add_json_uint_member(out, "connections_accepted", server->stats.accepted);
	buffer_add_json_uint_member(out, "connections_refused", server->stats.refused);
	buffer_add_json_uint_member(out, "connections_dropped", server->stats.dropped);
	buffer_add_json_uint_member(out, "subscribers", server->stats.subscribers);
	buffer_putc(out, '}');
	return 0;
}

/* The methods that are about the daemon rather than an inventory. None takes params. */
static const struct own_method {
	const char *name;
	int (*run)(struct service *service, struct conn *conn, struct buffer *out,
		   struct error *err);
} own_methods[] = {
	{ "subscribe", call_subscribe },
	{ "stats", call_stats },
};

static int call_method(struct service *service, struct conn *conn, const struct method *method,
		       const json_t *params, struct buffer *out, struct error *err)
{
	struct call call = { service->node.inventory, params, NULL };
	json_t *result;
	int r;

	if (!call.inventory)
		return -EAGAIN;
	if (method->reads_sensors) {
		r = await_readings(service, conn, params, err);
		if (r < 0)
			return r;
		call.live = monitor_live(&service->monitor);
	}
	r = method_run(method, &call, &result, err);
	if (r == 0) {
		buffer_add_json(out, result);
		json_decref(result);
	}
	return r == 0 && !method->reads_sensors ? RPC_RESULT_LASTS : r;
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

static int call(void *data, struct conn *conn, const char *name, const json_t *params,
		struct buffer *out, struct error *err)
{
	const struct method *method = method_find(name);

	/* No method has an effect other than its reply, so a notification needs no work. */
	if (!conn)
		return 0;
	if (method)
		return call_method(data, conn, method, params, out, err);
	array_foreach(own, own_methods)
		if (!strcmp(own->name, name))
			return params_check_names(params, "", err) < 0
				       ? -EINVAL
				       : own->run(data, conn, out, err);
	return unknown_method(name, err);
}

int service_start(struct service *service, uv_loop_t *loop, int listener_fd,
		  struct node_config config)
{
	static const struct server_ops ops = { call, write_event };
	int r;

	*service = (struct service){ .monitor = { .on_round = on_round, .data = service },
				     .server = { .ops = &ops, .data = service } };
	config.on_change = on_inventory;
	config.data = service;
	r = node_start(&service->node, loop, &config);
	if (r < 0)
		return r;
	monitor_start(&service->monitor, loop);
	server_start(&service->server, loop, listener_fd);
	uv_timer_init(loop, &service->poll_timer);
	service->poll_timer.data = service;
	return 0;
}

void service_close(struct service *service)
{
	server_close(&service->server);
	monitor_close(&service->monitor);
	node_close(&service->node);
	uv_close((uv_handle_t *)&service->poll_timer, NULL);
}

void service_free(struct service *service)
{
	node_free(&service->node);
	buffer_free(&service->state);
	buffer_free(&service->health);
	json_decref(service->logged_problems);
}
