#include "daemon/monitor/jobs/tracker.h"

#include "daemon/monitor/jobs/accounting.h"
#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/times.h"

#include <errno.h>
#include <stdlib.h>

/* Each write waits for the disk. A crash loses at most this many periods of a running job. */
#define SAVE_PERIODS 12
/* Bounds the memory that jobs take while the history cannot be written. */
#define UNSAVED_JOBS_MAX 2000

struct tracker {
	void (*on_progress)(void *data);
	void *data;
	struct store *store;
	struct proc_thread *thread;
	struct accounting *accounting;

	struct period period; /* that waits for its scan; without an inventory if none does */
	int64_t period_ended_us;
	unsigned int periods_until_save; /* 0 at first, to end the jobs of the daemon's last run */
};

static const json_t *find_store_failure(const struct tracker *tracker)
{
	const json_t *problem = store_problem(tracker->store);

	return json_is(problem, "code", PROBLEM_HISTORY_UNAVAILABLE) ? problem : NULL;
}

static void save(struct tracker *tracker)
{
	json_t *sums = accounting_take(tracker->accounting);

	if (sums)
		job_log_add(tracker->store, sums);
	json_decref(sums);
	tracker->periods_until_save = SAVE_PERIODS;
}

/* While the disk fails, the sums grow here, which takes less room than a write each time. */
static void save_if_due(struct tracker *tracker, bool jobs_changed)
{
	if (jobs_changed)
		tracker->periods_until_save = 0;
	else if (tracker->periods_until_save)
		tracker->periods_until_save--;
	if (tracker->periods_until_save)
		return;
	if (!find_store_failure(tracker)) {
		save(tracker);
	} else if (accounting_count_jobs(tracker->accounting) > UNSAVED_JOBS_MAX) {
		log_warning("the history cannot be written, so the figures of %zu jobs are lost",
			    accounting_count_jobs(tracker->accounting));
		json_decref(accounting_take(tracker->accounting));
	}
}

static void drop_period(struct tracker *tracker)
{
	inventory_unref(tracker->period.inventory);
	json_decref(tracker->period.readings);
	tracker->period = (struct period){ 0 };
}

/* A period whose processes cannot be read is left out, and ends no job. */
static void finish_period(struct tracker *tracker)
{
	const json_t *processes;
	struct error ignored;
	int r = proc_thread_get(tracker->thread, false, tracker->period_ended_us, &processes,
				&ignored);

	if (r == 0)
		save_if_due(tracker,
			    accounting_add(tracker->accounting, &tracker->period, processes));
	if (r != -EAGAIN)
		drop_period(tracker);
}

static void on_thread_progress(void *data)
{
	struct tracker *tracker = data;

	if (tracker->period.inventory)
		finish_period(tracker);
	tracker->on_progress(tracker->data);
}

struct tracker *tracker_new(uv_loop_t *loop, struct store *store, void (*on_progress)(void *data),
			    void *data)
{
	struct tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->on_progress = on_progress;
	tracker->data = data;
	tracker->store = store;
	tracker->thread = proc_thread_new(loop, on_thread_progress, tracker);
	tracker->accounting = accounting_new();
	return tracker;
}

void tracker_close(struct tracker *tracker)
{
	save(tracker);
	drop_period(tracker);
	proc_thread_close(tracker->thread);
	accounting_free(tracker->accounting);
	free(tracker);
}

static void set_gpus(struct tracker *tracker, const struct inventory *inventory)
{
	/* The next scan's indices would not be those of the period's inventory. */
	if (proc_thread_set_gpus(tracker->thread, inventory))
		drop_period(tracker);
}

void tracker_end_period(struct tracker *tracker, const struct inventory *inventory,
			const struct live *live)
{
	json_t *readings;

	set_gpus(tracker, inventory);
	if (tracker->period.inventory)
		return;
	readings = json_object();
	for (size_t i = 0; i < inventory->gpu_count; i++) {
		const struct gpu *gpu = &inventory->gpus[i];
		const char *card = json_get_text(gpu->json, "pci_address");

		if (card && gpu->physical == i)
			json_object_set(readings, card, (json_t *)live->readings(live, gpu));
	}
	tracker->period = (struct period){ time_now_ms(), clock_now_ms(),
					   inventory_ref((struct inventory *)inventory), readings };
	tracker->period_ended_us = clock_now_us();
	finish_period(tracker);
}

int tracker_refresh(struct tracker *tracker, const struct inventory *inventory, bool full,
		    int64_t not_before_us, const json_t **processes, struct error *err)
{
	set_gpus(tracker, inventory);
	return proc_thread_get(tracker->thread, full, not_before_us, processes, err);
}

struct lookup *tracker_look_up(struct tracker *tracker, const struct caller *caller, bool private)
{
	return lookup_new(tracker->thread, caller, private);
}

int tracker_read_jobs(struct tracker *tracker, const struct job_filter *filter,
		      struct store_read **read, struct error *err)
{
	const json_t *failure = find_store_failure(tracker);

	/* What the file still has would show jobs as running that have long ended. */
	if (failure)
		return error_set(err, -ENODATA, "%s", json_get_text(failure, "message"));
	save(tracker);
	*read = job_log_read(tracker->store, filter);
	return 0;
}
