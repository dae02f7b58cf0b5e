/* Accounting and the history's records together, against sums that are kept in plain arrays. */
#include "random.h"
#include "unit.h"

#include "daemon/monitor/jobs/accounting.h"
#include "daemon/store/job-log.h"
#include "proto/util/json.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

/* GPU 0 is a whole card, and 1 and 2 are the halves of another. Job 0 stands for no job. */
enum {
	GPUS = 3,
	CARDS = 2,
	JOBS = 4,
	PERIOD_S = 5
};
static const char *const cards[CARDS] = { "0000:03:00.0", "0000:04:00.0" };

struct moment {
	int vram[JOBS][GPUS]; /* 0 if it is not held */
	int load[GPUS];
	int joules[CARDS], throttled[CARDS]; /* running totals */
	bool too_hot[CARDS];
};

struct expected {
	int samples, load, peak_load, peak_vram, seconds, idle, throttled;
	double joules;
	bool shared, too_hot;
};

static uv_loop_t loop;
static struct store *store;
static char folder[64], path[96];

static void on_open(void *data UNUSED, const json_t *saved UNUSED)
{
}

static void on_progress(void *data UNUSED)
{
}

static json_t *read_jobs(const char *id, json_int_t limit)
{
	struct permission all = { .scope = MAY_KNOW_ALL };
	struct error err;
	json_t *output;
	int r;

	/* On a busy machine the store's deadline can pass. */
	do {
		struct store_read *read = job_log_read(
			store, &(struct job_filter){ id, INT64_MIN, limit, .permission = &all });

		do
			uv_run(&loop, UV_RUN_ONCE);
		while ((r = store_read_result(read, &output, &err)) == -EAGAIN);
		store_read_free(read);
	} while (r < 0 && strstr(err.message, "does not answer"));
	ck_assert_msg(r == 0 && !store_problem(store), "%s",
		      json_get_text(store_problem(store), "message"));
	return output;
}

static void open_store(void)
{
	static const struct store_ops ops = { on_open, on_progress };

	stpcpy(folder, "/tmp/gpuinfo-XXXXXX");
	ck_assert(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/history.db", folder);
	uv_loop_init(&loop);
	store = store_new(&loop, path, &ops, NULL);
	json_decref(read_jobs(NULL, 1));
}

static void close_store(void)
{
	store_close(store);
	uv_run(&loop, UV_RUN_DEFAULT);
	uv_loop_close(&loop);
	unlink(path);
	rmdir(folder);
}

static void save(struct accounting *accounting)
{
	json_t *sums = accounting_take(accounting);

	if (sums)
		job_log_add(store, sums);
	json_decref(sums);
}

static struct inventory *make_inventory(const struct moment *now)
{
	json_t *gpus = json_array(), *problems = json_array();
	struct inventory *inventory;
	struct error err;

	for (int gpu = 0; gpu < GPUS; gpu++)
		json_array_append_new(gpus, json_pack("{si sb ss so*}", "index", gpu, "usable", 1,
						      "pci_address", cards[gpu > 0], "partition",
						      gpu ? json_integer(gpu - 1) : NULL));
	for (int card = 0; card < CARDS; card++)
		if (now->too_hot[card])
			json_array_append_new(problems,
					      json_pack("{ss ss ss s[s]}", "code", "too_hot",
							"severity", "error", "message", "",
							"pci_addresses", cards[card]));
	ck_assert_msg(inventory_new(json_pack("{si ss so so}", "schema", 1, "hostname", "n", "gpus",
					      gpus, "problems", problems),
				    &inventory, &err) == 0,
		      "%s", err.message);
	return inventory;
}

static json_t *make_readings(const struct moment *now)
{
	json_t *readings = json_object();

	for (int card = 0; card < CARDS; card++)
		json_put(readings, cards[card],
			 json_pack("{si sf s[{ss sf} {ss sf}]}", "busy_percent", now->load[0],
				   "energy_joules", (double)now->joules[card], "throttle", "reason",
				   "power", "seconds", (double)now->throttled[card], "reason",
				   "thermal", "seconds", now->throttled[card] / 2.0));
	json_put(json_object_get(readings, cards[1]), "partition_busy_percent",
		 json_pack("[ii]", now->load[1], now->load[2]));
	return readings;
}

/* A job has two processes on each of its GPUs, with half of its memory each. */
static json_t *make_processes(const struct moment *now)
{
	json_t *processes = json_array();

	for (int i = 0; i < JOBS * GPUS * 2; i++) {
		int job = i % JOBS, gpu = i / JOBS % GPUS;
		json_t *process = json_pack("{si si s[{si si}]}", "pid", i, "uid", 1000, "gpus",
					    "index", gpu, "vram_bytes", now->vram[job][gpu] / 2);

		if (job)
			json_put(process, "job",
				 json_pack("{ss so}", "kind", "slurm", "id", json_big(job)));
		if (now->vram[job][gpu])
			json_array_append(processes, process);
		json_decref(process);
	}
	return processes;
}

static bool add_period(struct accounting *accounting, const struct moment *now, int64_t time_ms)
{
	struct period period = { time_ms, time_ms, make_inventory(now), make_readings(now) };
	json_t *processes = make_processes(now);
	bool changed = accounting_add(accounting, &period, processes);

	json_decref(processes);
	json_decref(period.readings);
	inventory_unref(period.inventory);
	return changed;
}

static void move_on(struct moment *now, uint64_t *seed)
{
	for (int gpu = 0; gpu < GPUS; gpu++) {
		now->load[gpu] = random_below(seed, 3) ? (int)random_below(seed, 101) : 0;
		for (int job = 0; job < JOBS; job++)
			if (!random_below(seed, 5))
				now->vram[job][gpu] =
					random_below(seed, 4)
						? 0
						: 2 + 2 * (int)random_below(seed, 999);
	}
	for (int card = 0; card < CARDS; card++) {
		now->joules[card] += (int)random_below(seed, 3000);
		now->throttled[card] += (int)random_below(seed, PERIOD_S + 1);
		now->too_hot[card] = !random_below(seed, 12);
	}
}

static void expect(struct expected *sum, const struct moment *before, const struct moment *now,
		   int job, int gpu)
{
	int card = gpu > 0, halves = !!now->vram[job][1] + !!now->vram[job][2];

	sum->too_hot |= now->too_hot[card] && (before->vram[job][gpu] || now->vram[job][gpu]);
	if (!now->vram[job][gpu])
		return;
	sum->samples++;
	sum->load += now->load[gpu];
	sum->peak_load = MAX(sum->peak_load, now->load[gpu]);
	sum->peak_vram = MAX(sum->peak_vram, now->vram[job][gpu]);
	sum->shared |= card && halves < 2;
	for (int other = 0; other < JOBS; other++)
		sum->shared |= other != job && (card ? now->vram[other][1] || now->vram[other][2]
						     : now->vram[other][0]);
	if (!before->vram[job][gpu])
		return;
	sum->seconds += PERIOD_S;
	sum->idle += now->load[gpu] ? 0 : PERIOD_S;
	sum->throttled += now->throttled[card] - before->throttled[card];
	sum->joules += (double)(now->joules[card] - before->joules[card]) / (card ? halves : 1);
}

static bool runs(const struct moment *now, int job)
{
	return now->vram[job][0] || now->vram[job][1] || now->vram[job][2];
}

static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static void check_gpu(const json_t *gpu, const struct expected *sum)
{
	ck_assert_double_eq(number(gpu, "seconds"), sum->seconds);
	ck_assert_double_eq(number(gpu, "idle_seconds"), sum->idle);
	ck_assert_double_eq(number(gpu, "throttled_seconds"), sum->throttled);
	ck_assert_double_eq(number(gpu, "energy_joules"), sum->joules);
	ck_assert_double_eq_tol(number(gpu, "mean_busy_percent"), (double)sum->load / sum->samples,
				0.051);
	ck_assert_int_eq(json_get_int(gpu, "peak_busy_percent", -1), sum->peak_load);
	ck_assert_int_eq(json_get_int(gpu, "peak_vram_bytes", -1), sum->peak_vram);
	ck_assert_int_eq(json_get_bool(gpu, "shared"), sum->shared);
	ck_assert_int_eq(json_array_size(json_object_get(gpu, "problems")), sum->too_hot);
}

static void check_job(int job, const struct expected sums[GPUS], bool running)
{
	json_t *output = read_jobs((char[]){ (char)('0' + job), 0 }, 10);
	const json_t *jobs = json_object_get(output, "jobs"), *record = json_array_get(jobs, 0);
	size_t used = 0;

	for (int gpu = 0; gpu < GPUS; gpu++) {
		const json_t *entry = json_array_get(json_object_get(record, "gpus"), used);

		if (!sums[gpu].samples)
			continue;
		ck_assert_int_eq(json_get_int(entry, "index", -1), gpu);
		check_gpu(entry, &sums[gpu]);
		used++;
	}
	ck_assert_int_eq(json_array_size(jobs), used > 0);
	ck_assert_int_eq(json_array_size(json_object_get(record, "gpus")), used);
	ck_assert_int_eq(record && !json_object_get(record, "ended"), running);
	json_decref(output);
}

/* When the sums are saved changes nothing, and a restart costs only the time that it spans. */
START_TEST(test_records_are_the_plain_sums)
{
	struct accounting *accounting = accounting_new();
	struct expected sums[JOBS][GPUS] = { 0 };
	struct moment before = { 0 }, now = { 0 };
	uint64_t seed = (uint64_t)_i;

	for (int period = 0; period < 5 + _i; period++, before = now) {
		bool changed = false;

		if (!random_below(&seed, 15)) {
			save(accounting);
			accounting_free(accounting);
			accounting = accounting_new();
			memset(before.vram, 0, sizeof(before.vram));
		}
		move_on(&now, &seed);
		for (int job = 1; job < JOBS; job++) {
			changed |= runs(&before, job) != runs(&now, job);
			for (int gpu = 0; gpu < GPUS; gpu++)
				expect(&sums[job][gpu], &before, &now, job, gpu);
		}
		ck_assert_int_eq(add_period(accounting, &now, period * PERIOD_S * 1000), changed);
		if (!random_below(&seed, 4))
			save(accounting);
	}
	save(accounting);
	for (int job = 1; job < JOBS; job++)
		check_job(job, sums[job], runs(&now, job));
	accounting_free(accounting);
}
END_TEST

static void check_count(const char *id, json_int_t limit, size_t count, bool truncated)
{
	json_t *output = read_jobs(id, limit);

	ck_assert_int_eq(json_array_size(json_object_get(output, "jobs")), count);
	ck_assert_int_eq(json_get_bool(output, "truncated"), truncated);
	json_decref(output);
}

START_TEST(test_a_long_pause_begins_a_new_record)
{
	struct accounting *accounting = accounting_new();
	struct moment running = { .vram[1][0] = 2 };

	for (int64_t i = 0; i < 3; i++) {
		int64_t time_ms = i * JOB_PAUSE_MAX_MS + (i == 2);

		add_period(accounting, &running, time_ms);
		add_period(accounting, &(struct moment){ 0 }, time_ms + 1);
		save(accounting);
		check_count("1", 10, i == 2 ? 2 : 1, false);
	}
	accounting_free(accounting);
}
END_TEST

START_TEST(test_old_records_go_unless_they_run)
{
	json_t *sums = json_array();

	for (int i = 0; i < JOBS_KEPT_MAX + 2; i++)
		json_array_append_new(sums,
				      json_pack("{ss so si si si sb s[{si ss si}]}", "kind",
						"slurm", "id", json_big(i), "uid", 0, "started_ms",
						i, "seen_ms", i, "running", i == 0, "gpus", "index",
						0, "pci_address", "", "partition", -1));
	job_log_add(store, sums);
	json_decref(sums);
	check_count("0", 1, 1, false);
	check_count("1", 1, 0, false);
	check_count("2", 1, 1, false);
	check_count(NULL, 7, 7, true);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("accounting");
	TCase *tcase = tcase_create("accounting");

	tcase_set_timeout(tcase, 120);
	tcase_add_checked_fixture(tcase, open_store, close_store);
	tcase_add_loop_test(tcase, test_records_are_the_plain_sums, 0, 60);
	tcase_add_test(tcase, test_a_long_pause_begins_a_new_record);
	tcase_add_test(tcase, test_old_records_go_unless_they_run);
	suite_add_tcase(suite, tcase);
	return suite;
}
