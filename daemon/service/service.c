#include "daemon/service/service.h"

#include "daemon/health/health.h"
#include "daemon/monitor/held-files.h"
#include "daemon/service/calls.h"
#include "daemon/service/recorder.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>

/* How often to look whether the grace of a GPU that has left the driver is over. */
#define GRACE_POLL_MS 200

struct service {
	struct service_settings settings;
	struct config *config;
	json_t *config_problem; /* why the last reload kept the old config, or NULL */

	struct node *node;
	const struct survey *survey; /* NULL until the first probe has ended */
	struct sampler *sampler;
	struct tracker *tracker;
	struct store *store; /* NULL in a private daemon, as is the recorder */
	struct server *server;
	struct publisher *publisher;
	uv_timer_t grace_timer;

	/* NULL until the store has said what it holds. */
	struct health *health;
	struct recorder *recorder;
};

static void on_grace_timer(uv_timer_t *timer);

static json_t *list_problems(struct service *service)
{
	json_t *own = json_array(), *problems;

	json_array_append(own, service->config_problem);
	if (service->store)
		json_array_append(own, (json_t *)store_problem(service->store));
	problems = health_list_problems(service->health, service->survey, service->config, own);
	json_decref(own);
	return problems;
}

/* The one step that follows any news. No verdict is given before each GPU has been looked at. */
static void update(struct service *service)
{
	const json_t *memory;
	json_t *problems;
	bool is_new;

	if (!service->survey || !service->health || !sampler_has_observed_all(service->sampler))
		return;
	problems = list_problems(service);
	memory = health_memory(service->health);
	is_new = publisher_update(service->publisher, service->survey->inventory, problems);
	if (service->recorder)
		recorder_back_up(service->recorder, memory);
	if (service->recorder && is_new)
		recorder_note_generation(service->recorder, service->survey,
					 publisher_inventory(service->publisher),
					 json_get_text(memory, "boot_id"));
	if (json_object_get(problems_find(problems, PROBLEM_PROBE_PENDING), "pci_addresses"))
		uv_timer_start(&service->grace_timer, on_grace_timer, GRACE_POLL_MS, 0);
	json_decref(problems);
}

static void update_and_wake(void *data)
{
	struct service *service = data;

	update(service);
	server_wake(service->server);
}

static void on_grace_timer(uv_timer_t *timer)
{
	update(timer->data);
}

/* Sampling waits for health, which must see every sample. */
static void take_survey(struct service *service)
{
	if (!service->survey || !service->health)
		return;
	sampler_set_inventory(service->sampler, service->survey->inventory);
	update_and_wake(service);
}

static void on_survey(void *data, const struct survey *survey)
{
	struct service *service = data;

	service->survey = survey;
	take_survey(service);
}

static void start_health(struct service *service, const json_t *backup)
{
	struct health_settings settings = { service->settings.state_path,
					    service->settings.period_ms,
					    service->settings.settle_ms };

	service->health = health_new(&settings, backup);
}

static void on_store_open(void *data, const json_t *saved)
{
	struct service *service = data;

	start_health(service, recorder_find_backup(saved));
	service->recorder = recorder_new(service->store, saved);
	take_survey(service);
}

static void on_observation(void *data, const struct observation *observation)
{
	struct service *service = data;

	health_observe(service->health, service->survey, service->config, observation);
}

static void on_round(void *data, bool periodic)
{
	struct service *service = data;
	struct live live = sampler_live(service->sampler);

	update_and_wake(service);
	if (periodic && service->store && publisher_inventory(service->publisher))
		tracker_end_period(service->tracker, publisher_inventory(service->publisher),
				   &live);
}

static void on_processes(void *data)
{
	struct service *service = data;

	server_wake(service->server);
}

static void clear_damage(void *data, const json_t *problems, uid_t uid)
{
	struct service *service = data;
	const json_t *problem;
	size_t i;

	json_array_foreach(problems, i, problem) {
		health_clear(service->health, service->survey, problem);
		recorder_note_cleared(service->recorder, problem, uid);
	}
	update(service);
}

static int answer(void *data, struct request *request, json_t **result, struct error *err)
{
	struct service *service = data;
	struct call_context context = { .node = service->node,
					.sampler = service->sampler,
					.tracker = service->tracker,
					.store = service->store,
					.server = service->server,
					.publisher = service->publisher,
					.private_processes = service->config->private_processes,
					.clear = clear_damage,
					.data = service };

	return calls_answer(&context, request, result, err);
}

static json_t *describe_changes(void *data, unsigned int changes)
{
	const struct service *service = data;

	return publisher_describe(service->publisher, changes);
}

int service_new(uv_loop_t *loop, const struct service_settings *settings, struct config *config,
		struct service **out)
{
	static const struct sampler_ops sampler_ops = { on_observation, on_round };
	static const struct store_ops store_ops = { on_store_open, update_and_wake };
	struct node_settings node_settings = { (uint64_t)settings->probe_timeout_ms,
					       (uint64_t)settings->settle_ms,
					       (uint64_t)settings->period_ms, settings->is_private,
					       settings->no_runtime };
	struct service *service = xcalloc(1, sizeof(*service));
	int r = node_new(loop, &node_settings, on_survey, service, &service->node);

	if (r < 0) {
		config_free(config);
		free(service);
		return r;
	}
	service->settings = *settings;
	service->config = config;
	service->sampler = sampler_new(loop, node_settings.period_ms, &sampler_ops, service);
	if (settings->is_private)
		start_health(service, NULL);
	else
		service->store = store_new(loop, settings->history_path, &store_ops, service);
	service->tracker = tracker_new(loop, service->store, on_processes, service);
	service->server = server_new(loop, settings->is_private ? -1 : settings->socket_fd,
				     &(struct handler){ answer, describe_changes, service });
	service->publisher = publisher_new(service->server, !settings->is_private);
	uv_timer_init(loop, &service->grace_timer);
	service->grace_timer.data = service;
	/*
	 * A private daemon holds no sensor files open. The kernel would have to grow its table of
	 * descriptors, which takes longer than reading the sensors.
	 */
	if (settings->is_private)
		server_add_client(service->server, settings->socket_fd);
	else
		held_files_allow((long)server_spare_descriptors(service->server));
	*out = service;
	return 0;
}

static void reload_config(struct service *service)
{
	struct config *config;
	struct error err;

	json_decref(service->config_problem);
	service->config_problem = NULL;
	if (config_load(service->settings.config_path, &config, &err) == 0) {
		config_free(service->config);
		service->config = config;
	} else {
		service->config_problem = problem_new(
			PROBLEM_CONFIG_INVALID,
			"%s; the old settings stand until that is corrected and gpuinfod is "
			"reloaded, but a restart would fail",
			err.message);
	}
}

void service_reload(struct service *service)
{
	if (!service->settings.is_private)
		reload_config(service);
	update(service);
	node_reload(service->node);
}

static void on_closed(uv_handle_t *timer)
{
	struct service *service = timer->data;

	publisher_free(service->publisher);
	recorder_free(service->recorder);
	health_free(service->health);
	config_free(service->config);
	json_decref(service->config_problem);
	free(service);
}

void service_close(struct service *service)
{
	server_close(service->server);
	sampler_close(service->sampler);
	node_close(service->node);
	tracker_close(service->tracker);
	if (service->store)
		store_close(service->store);
	uv_close((uv_handle_t *)&service->grace_timer, on_closed);
}
