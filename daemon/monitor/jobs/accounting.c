#include "daemon/monitor/jobs/accounting.h"

#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/*
 * A job's key is its user, kind and ID, and a GPU's is its address and partition. "Holders" is an
 * object of jobs by key, each with an object "gpus" of what it holds in one period.
 */
struct accounting {
	json_t *holders, *readings; /* of the last period */
	int64_t clock_ms;
	json_t *sums; /* like holders, with figures in each GPU; NULL if they have been taken */
};

/* A card's readings at both ends of the time between two periods. */
struct interval {
	const json_t *before, *after;
	double seconds;
};

static const char *const job_keys[] = { "kind", "id", "sluid", "uid", "user", NULL };
static const char *const gpu_keys[] = { "index", "pci_address", "partition", NULL };

struct accounting *accounting_new(void)
{
	return xcalloc(1, sizeof(struct accounting));
}

void accounting_free(struct accounting *accounting)
{
	json_decref(accounting->holders);
	json_decref(accounting->readings);
	json_decref(accounting->sums);
	free(accounting);
}

/* An unknown figure is NAN here, and absent in JSON. */
static double get_figure(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_number(value) ? json_number_value(value) : NAN;
}

static void add_figure(json_t *object, const char *key, double value)
{
	if (!isnan(value))
		json_put(object, key,
			 json_real(json_number_value(json_object_get(object, key)) + value));
}

static void raise_figure(json_t *object, const char *key, double value)
{
	if (!isnan(value) && !(get_figure(object, key) >= value))
		json_put(object, key, json_real(value));
}

/* The object @key in @parent, which is added with @keys of @model if it is not there. */
static json_t *find_or_add(json_t *parent, const char *key, const json_t *model,
			   const char *const *keys)
{
	if (!json_object_get(parent, key))
		json_put(parent, key,
			 keys ? json_copy_members(json_object(), model, keys) : json_object());
	return json_object_get(parent, key);
}

/* Processes without a job are all put under the empty key, since they share GPUs too. */
static void add_process(json_t *holders, const struct inventory *inventory, const json_t *process)
{
	const json_t *job = json_object_get(process, "job"), *use;
	struct buffer key = { 0 };
	json_t *holder;
	size_t i;

	if (job)
		buffer_printf(&key, "%lld %s %s", json_get_int(process, "uid", 0),
			      json_get_text(job, "kind"), json_get_text(job, "id"));
	holder = json_copy_members(find_or_add(holders, buffer_text(&key), job, job_keys), process,
				   job_keys);
	json_array_foreach(json_object_get(process, "gpus"), i, use) {
		const json_t *gpu = inventory->gpus[json_get_int(use, "index", 0)].json;

		if (!json_get_text(gpu, "pci_address"))
			continue;
		key.len = 0;
		buffer_printf(&key, "%s %lld", json_get_text(gpu, "pci_address"),
			      json_get_int(gpu, "partition", -1));
		add_figure(find_or_add(find_or_add(holder, "gpus", NULL, NULL), buffer_text(&key),
				       gpu, gpu_keys),
			   "vram_bytes", get_figure(use, "vram_bytes"));
	}
	buffer_free(&key);
}

/* Adds one to the count of each card for each of its GPUs in @gpus, and returns @counts. */
static json_t *count_by_card(json_t *counts, json_t *gpus)
{
	const char *key;
	json_t *gpu;

	json_object_foreach(gpus, key, gpu)
		add_figure(counts, json_get_text(gpu, "pci_address"), 1);
	return counts;
}

static bool holds_all_partitions(const struct inventory *inventory, const json_t *gpu, double held)
{
	unsigned int physical = inventory->gpus[json_get_int(gpu, "index", 0)].physical;

	for (size_t i = physical; i < inventory->gpu_count; i++)
		held -= inventory->gpus[i].physical == physical;
	return held == 0;
}

static double find_load(const json_t *readings, const json_t *gpu)
{
	const json_t *own = json_array_get(json_object_get(readings, "partition_busy_percent"),
					   (size_t)json_get_int(gpu, "partition", -1));

	return json_is_number(own) ? json_number_value(own) : get_figure(readings, "busy_percent");
}

/* Most Radeons and APUs have no energy counter. */
static double find_energy(const struct interval *interval)
{
	double joules = get_figure(interval->after, "energy_joules") -
			get_figure(interval->before, "energy_joules");
	double watts = (get_figure(interval->after, "power_watts") +
			get_figure(interval->before, "power_watts")) /
		       2;

	return joules >= 0 ? joules : watts * interval->seconds;
}

/* Reasons can hold at the same time, so this is the time under the one that held longest. */
static double find_throttled_seconds(const struct interval *interval)
{
	const json_t *earlier = json_object_get(interval->before, "throttle"), *reason;
	double longest = NAN;
	size_t i;

	json_array_foreach(json_object_get(interval->after, "throttle"), i, reason) {
		const json_t *before = json_array_get(earlier, i);
		double seconds = get_figure(reason, "seconds") - get_figure(before, "seconds");

		if (!(seconds >= 0) || !json_is(before, "reason", json_get_text(reason, "reason")))
			seconds = json_get_bool(reason, "active") ? interval->seconds : 0;
		if (!(longest >= seconds))
			longest = seconds < interval->seconds ? seconds : interval->seconds;
	}
	return longest;
}

/* The card's energy is divided among those of its partitions that the job holds. */
static void add_interval(json_t *sum, const struct interval *interval, double partitions)
{
	double load = find_load(interval->after, sum);

	add_figure(sum, "seconds", interval->seconds);
	add_figure(sum, "energy_joules", find_energy(interval) / partitions);
	add_figure(sum, "throttled_seconds", find_throttled_seconds(interval));
	if (!isnan(load))
		add_figure(sum, "idle_seconds", load == 0 ? interval->seconds : 0);
}

static void add_moment(json_t *sum, const json_t *gpu, const json_t *readings)
{
	double load = find_load(readings, gpu);

	raise_figure(sum, "peak_vram_bytes", get_figure(gpu, "vram_bytes"));
	raise_figure(sum, "peak_busy_percent", load);
	add_figure(sum, "busy_sum", load);
	add_figure(sum, "busy_count", isnan(load) ? NAN : 1);
}

/* The sums of one job, which are begun if there are none. */
static json_t *find_sums(struct accounting *accounting, const char *key, const json_t *holder)
{
	json_t *job = find_or_add(accounting->sums, key, holder, job_keys);

	find_or_add(job, "gpus", NULL, NULL);
	if (!json_object_get(job, "started_ms"))
		json_object_set(job, "started_ms", json_object_get(holder, "seen_ms"));
	json_object_set(job, "seen_ms", json_object_get(holder, "seen_ms"));
	return job;
}

static json_t *find_gpu_sums(json_t *job, const char *key, const json_t *gpu)
{
	return json_copy_members(find_or_add(json_object_get(job, "gpus"), key, NULL, NULL), gpu,
				 gpu_keys);
}

/* @all_held counts by card what all holders have together. */
static void add_figures(struct accounting *accounting, const struct period *period, const char *key,
			const json_t *holder, const json_t *all_held)
{
	json_t *gpus = json_object_get(holder, "gpus"), *held = count_by_card(json_object(), gpus);
	json_t *held_before = json_object_get(json_object_get(accounting->holders, key), "gpus");
	json_t *job = find_sums(accounting, key, holder), *gpu;
	const char *gpu_key;

	json_object_foreach(gpus, gpu_key, gpu) {
		const char *card = json_get_text(gpu, "pci_address");
		struct interval interval = { json_object_get(accounting->readings, card),
					     json_object_get(period->readings, card),
					     (double)(period->clock_ms - accounting->clock_ms) /
						     1000 };
		json_t *sum = find_gpu_sums(job, gpu_key, gpu);
		double partitions = get_figure(held, card);

		add_moment(sum, gpu, interval.after);
		if (json_object_get(held_before, gpu_key))
			add_interval(sum, &interval, partitions);
		if (get_figure(all_held, card) > partitions ||
		    !holds_all_partitions(period->inventory, gpu, partitions))
			json_put(sum, "shared", json_true());
	}
	json_decref(held);
}

static void add_code(json_t *sum, const char *code)
{
	if (!json_object_get(sum, "problems"))
		json_put(sum, "problems", json_array());
	if (!json_has_text(json_object_get(sum, "problems"), code))
		json_array_append_new(json_object_get(sum, "problems"), json_string(code));
}

static void add_problems(struct accounting *accounting, json_t *holders, const json_t *problems)
{
	json_t *holder, *gpu, *problem;
	const char *key, *gpu_key;
	size_t i;

	json_object_foreach(holders, key, holder)
		json_object_foreach(json_object_get(holder, "gpus"), gpu_key, gpu)
			json_array_foreach(problems, i, problem)
				if (json_has_text(json_object_get(problem, "pci_addresses"),
						  json_get_text(gpu, "pci_address")))
					add_code(find_gpu_sums(find_sums(accounting, key, holder),
							       gpu_key, gpu),
						 json_get_text(problem, "code"));
}

bool accounting_add(struct accounting *accounting, const struct period *period,
		    const json_t *processes)
{
	json_t *holders = json_object(), *all_held = json_object(), *holder, *process;
	const char *key;
	bool changed;
	size_t i;

	if (!accounting->sums)
		accounting->sums = json_object();
	json_array_foreach(processes, i, process)
		add_process(holders, period->inventory, process);
	json_object_foreach(holders, key, holder)
		count_by_card(all_held, json_object_get(holder, "gpus"));
	json_object_del(holders, "");
	changed = json_object_size(holders) != json_object_size(accounting->holders);

	/* A problem may be the very reason why a job has lost its GPU, or has ended. */
	add_problems(accounting, accounting->holders, period->inventory->problems);
	json_object_foreach(holders, key, holder) {
		json_put(holder, "seen_ms", json_integer(period->time_ms));
		add_figures(accounting, period, key, holder, all_held);
		changed |= !json_object_get(accounting->holders, key);
	}
	add_problems(accounting, holders, period->inventory->problems);

	json_decref(all_held);
	json_decref(accounting->holders);
	json_decref(accounting->readings);
	accounting->holders = holders;
	accounting->readings = json_incref(period->readings);
	accounting->clock_ms = period->clock_ms;
	return changed;
}

size_t accounting_count_jobs(const struct accounting *accounting)
{
	return json_object_size(accounting->sums);
}

json_t *accounting_take(struct accounting *accounting)
{
	json_t *sums = accounting->sums, *job;
	const char *key;

	json_object_foreach(sums, key, job)
		json_put(job, "running", json_boolean(json_object_get(accounting->holders, key)));
	accounting->sums = NULL;
	return sums;
}
