#include "daemon/monitor/monitor.h"

#include "daemon/health/vitals.h"
#include "daemon/worker.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"

#include <stdio.h>
#include <stdlib.h>

/* The part of a device that its worker's thread touches, and which may outlive it. */
struct reading_job {
	struct device *device;
	struct sensors *sensors;
	struct sample pass;
};

/* A physical GPU. It is kept when the GPU goes, with its thread if stuck and its ECC history. */
struct device {
	struct device *next;
	struct monitor *monitor;
	char address[32];
	bool present, awaited;
	json_t *partitions;
	struct worker *worker;
	struct reading_job *job;
	int64_t started_us;
	json_t *readings;
	struct vitals vitals;
};

static void set_readings(struct device *device, json_t *readings, bool responding)
{
	json_decref(device->readings);
	device->readings = readings;
	json_put(readings, "responding", json_boolean(responding));
	json_put(readings, "age_ms", json_integer(0));
}

static void end_round(struct monitor *monitor)
{
	uv_timer_stop(&monitor->deadline);
	monitor->outstanding = 0;
	monitor->finished_round_us = monitor->round_us;
	monitor->on_round(monitor->data);
}

static void run(void *data)
{
	struct reading_job *job = data;

	sensors_read(job->sensors, SAMPLE_RAS, &job->pass);
}

static void done(void *data)
{
	struct reading_job *job = data;
	struct device *device = job->device;
	struct monitor *monitor = device->monitor;
	bool awaited = device->awaited;

	vitals_record(&device->vitals, &job->pass, device->started_us / US_PER_MS, !awaited);
	/* Late readings are still good if no round has begun since theirs. */
	if (awaited || device->started_us == monitor->round_us)
		set_readings(device, json_incref(job->pass.readings), job->pass.answered);
	json_decref(job->pass.readings);
	job->pass.readings = NULL;
	device->awaited = false;
	if (awaited && !--monitor->outstanding)
		end_round(monitor);
}

static void free_job(void *data)
{
	struct reading_job *job = data;

	sensors_free(job->sensors);
	json_decref(job->pass.readings);
	free(job);
}

/* Leaves a read that is still under way out of this round. */
static void give_up(struct device *device)
{
	device->awaited = false;
	vitals_record_overdue(&device->vitals, device->started_us / US_PER_MS, clock_now_ms());
	set_readings(device, json_object(), false);
}

static void on_deadline(uv_timer_t *timer)
{
	struct monitor *monitor = timer->data;

	for (struct device *device = monitor->devices; device; device = device->next)
		if (device->awaited)
			give_up(device);
	end_round(monitor);
}

static void start_reading(struct device *device)
{
	static const struct worker_ops ops = { run, done, free_job };
	struct monitor *monitor = device->monitor;

	if (!device->worker) {
		device->job = xcalloc(1, sizeof(*device->job));
		device->job->device = device;
		device->job->sensors = sensors_new(device->address);
		device->worker = worker_new(monitor->deadline.loop, &ops, device->job, device->job);
	}
	if (worker_is_busy(device->worker)) {
		give_up(device);
		return;
	}
	device->started_us = monitor->round_us;
	device->awaited = worker_start(device->worker) == 0;
	monitor->outstanding += device->awaited;
	if (!device->awaited)
		set_readings(device, json_object(), false);
}

bool monitor_refresh(struct monitor *monitor, int64_t not_before_us)
{
	if (monitor->finished_round_us && monitor->finished_round_us >= not_before_us)
		return true;
	if (monitor->outstanding)
		return false;
	monitor->round_us = clock_now_us();
	for (struct device *device = monitor->devices; device; device = device->next)
		if (device->present)
			start_reading(device);
	if (!monitor->outstanding) {
		monitor->finished_round_us = monitor->round_us;
		return true;
	}
	uv_update_time(monitor->deadline.loop);
	uv_timer_start(&monitor->deadline, on_deadline, ROUND_DEADLINE_MS, 0);
	return false;
}

static struct device *find_or_add(struct monitor *monitor, const char *address)
{
	struct device **link = &monitor->devices;

	while (*link && strcmp((*link)->address, address) != 0)
		link = &(*link)->next;
	if (!*link) {
		*link = xcalloc(1, sizeof(**link));
		(*link)->monitor = monitor;
		(*link)->partitions = json_array();
		snprintf((*link)->address, sizeof((*link)->address), "%s", address);
	}
	return *link;
}

static void forget_readings(struct device *device)
{
	json_decref(device->readings);
	device->readings = NULL;
	if (device->worker && worker_is_busy(device->worker))
		return;
	worker_free(device->worker);
	device->worker = NULL;
	device->vitals.silent_since_ms = device->vitals.error = 0;
}

void monitor_set_inventory(struct monitor *monitor, const struct inventory *inventory)
{
	for (struct device *device = monitor->devices; device; device = device->next) {
		device->present = false;
		json_array_clear(device->partitions);
	}
	monitor->by_gpu =
		xreallocarray(monitor->by_gpu, inventory->gpu_count, sizeof(struct device *));
	for (size_t i = 0; i < inventory->gpu_count; i++) {
		const json_t *gpu = inventory->gpus[i].json;
		const char *address = json_get_text(gpu, "pci_address");
		struct device *device = address ? find_or_add(monitor, address) : NULL;

		monitor->by_gpu[i] = device;
		if (!device)
			continue;
		device->present = true;
		if (json_object_get(gpu, "partition"))
			json_array_append(device->partitions, json_object_get(gpu, "index"));
	}
	for (struct device *device = monitor->devices; device; device = device->next)
		if (!device->present)
			forget_readings(device);
	/* Neither the last round nor one that is under way covers a new GPU. */
	monitor->finished_round_us = monitor->round_us = 0;
}

static const json_t *get_readings(const struct live *live, const struct gpu *gpu)
{
	const struct monitor *monitor = live->data;
	struct device *device = monitor->by_gpu[gpu->index];

	if (!device || !device->readings)
		return NULL;
	json_integer_set(json_object_get(device->readings, "age_ms"), live->age_ms);
	if (json_array_size(device->partitions))
		json_object_set(device->readings, "partitions", device->partitions);
	else
		json_object_del(device->readings, "partitions");
	return device->readings;
}

const struct live *monitor_live(struct monitor *monitor)
{
	json_t *problems = (json_t *)monitor->live.problems;

	json_array_clear(problems);
	for (const struct device *device = monitor->devices; device; device = device->next)
		if (device->present)
			vitals_report(&device->vitals, device->address, problems);
	monitor->live.age_ms = (clock_now_us() - monitor->finished_round_us) / US_PER_MS;
	return &monitor->live;
}

void monitor_start(struct monitor *monitor, uv_loop_t *loop)
{
	uv_timer_init(loop, &monitor->deadline);
	monitor->deadline.data = monitor;
	monitor->live = (struct live){ get_readings, json_array(), .data = monitor };
}

void monitor_close(struct monitor *monitor)
{
	while (monitor->devices) {
		struct device *device = monitor->devices;

		monitor->devices = device->next;
		worker_free(device->worker);
		json_decref(device->readings);
		json_decref(device->partitions);
		vitals_free(&device->vitals);
		free(device);
	}
	uv_close((uv_handle_t *)&monitor->deadline, NULL);
	json_decref((json_t *)monitor->live.problems);
	free(monitor->by_gpu);
}
