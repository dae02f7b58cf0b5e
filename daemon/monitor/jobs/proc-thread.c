#include "daemon/monitor/jobs/proc-thread.h"

#include "daemon/monitor/jobs/process-table.h"
#include "daemon/monitor/jobs/usage.h"
#include "daemon/worker.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

struct caller_check {
	struct caller caller;
	bool private;
	struct permission answer;
};

struct process_scan {
	int64_t started_us; /* 0 if there has been none */
	int error;
	json_t *processes;
};

/* What the worker does in one run. It may outlive the struct proc_thread. */
struct proc_run {
	struct process_table *table;
	json_t *gpus; /* NULL if it does not scan */
	enum scan_depth depth;
	struct process_scan scan;
	struct caller_check *checks;
	size_t check_count;
};

struct proc_thread {
	void (*on_progress)(void *data);
	void *data;
	struct worker *worker;
	struct proc_run *run; /* the worker's */
	uv_timer_t timer;     /* starts the next run, or is the deadline of one that is under way */
	const char *stuck;    /* why waiting is of no use, or NULL */

	json_t *gpus;
	struct process_scan latest, latest_full;
	int64_t wanted_us, wanted_full_us; /* each of those should have begun by then */
	LIST_HEAD(, lookup) lookups;	   /* that have no answer yet */
};

struct lookup {
	LIST_ENTRY(lookup) link;
	struct proc_thread *thread;
	struct caller_check check;
	const struct caller_check *copy; /* in the run that is under way */
	bool answered;
};

static void do_run(void *job)
{
	struct proc_run *run = job;

	for (struct caller_check *check = run->checks; check < run->checks + run->check_count;
	     check++)
		permission_find(&check->caller, check->private, &check->answer);
	if (run->gpus)
		run->scan.error =
			process_table_scan(run->table, run->depth, run->gpus, &run->scan.processes);
}

static void set_scan(struct process_scan *scan, struct process_scan value)
{
	json_incref(value.processes);
	json_decref(scan->processes);
	*scan = value;
}

static void free_run(void *job)
{
	struct proc_run *run = job;

	process_table_free(run->table);
	json_decref(run->gpus);
	json_decref(run->scan.processes);
	free(run->checks);
	free(run);
}

static bool wants_full_scan(const struct proc_thread *thread)
{
	return thread->latest_full.started_us < thread->wanted_full_us;
}

static bool wants_scan(const struct proc_thread *thread)
{
	return thread->latest.started_us < thread->wanted_us || wants_full_scan(thread);
}

static void prepare_run(struct proc_thread *thread)
{
	struct proc_run *run = thread->run;
	struct lookup *lookup;
	size_t count = 0;

	run->gpus = wants_scan(thread) ? json_deep_copy(thread->gpus) : NULL;
	run->depth = wants_full_scan(thread) ? SCAN_FULL : SCAN_QUICK;
	run->scan.started_us = clock_now_us();
	LIST_FOREACH(lookup, &thread->lookups, link)
		count++;
	run->checks = xreallocarray(run->checks, count + 1, sizeof(*run->checks));
	run->check_count = 0;
	LIST_FOREACH(lookup, &thread->lookups, link) {
		run->checks[run->check_count] = lookup->check;
		lookup->copy = &run->checks[run->check_count++];
	}
}

static void clear_run(struct proc_run *run)
{
	json_decref(run->gpus);
	run->gpus = NULL;
	set_scan(&run->scan, (struct process_scan){ 0 });
}

static void on_timer(uv_timer_t *timer)
{
	struct proc_thread *thread = timer->data;

	uv_update_time(timer->loop);
	if (worker_is_busy(thread->worker)) {
		thread->stuck = "a read in /proc or " KFD_PROCESSES " hangs; see dmesg";
		thread->on_progress(thread->data);
		return;
	}
	prepare_run(thread);
	uv_timer_start(timer, on_timer, PROC_THREAD_DEADLINE_MS, 0);
	if (worker_start(thread->worker) < 0) {
		clear_run(thread->run);
		thread->stuck = "gpuinfod cannot start a thread; raise its task limit";
		thread->on_progress(thread->data);
	}
}

/* Whatever is asked for in one pass of the loop is done in one run. */
static void start_soon(struct proc_thread *thread)
{
	if (!worker_is_busy(thread->worker) && !uv_is_active((uv_handle_t *)&thread->timer))
		uv_timer_start(&thread->timer, on_timer, 0, 0);
}

static void on_run_done(void *owner)
{
	struct proc_thread *thread = owner;
	struct proc_run *run = thread->run;

	uv_timer_stop(&thread->timer);
	thread->stuck = NULL;
	for (struct lookup *lookup = LIST_FIRST(&thread->lookups), *next; lookup; lookup = next) {
		next = LIST_NEXT(lookup, link);
		if (!lookup->copy)
			continue;
		lookup->check = *lookup->copy;
		lookup->answered = true;
		LIST_REMOVE(lookup, link);
	}
	if (json_equal(run->gpus, thread->gpus)) {
		set_scan(&thread->latest, run->scan);
		if (run->depth == SCAN_FULL)
			set_scan(&thread->latest_full, run->scan);
	}
	clear_run(run);
	if (wants_scan(thread) || !LIST_EMPTY(&thread->lookups))
		start_soon(thread);
	thread->on_progress(thread->data);
}

struct proc_thread *proc_thread_new(uv_loop_t *loop, void (*on_progress)(void *data), void *data)
{
	static const struct worker_ops ops = { do_run, on_run_done, free_run };
	struct proc_thread *thread = xcalloc(1, sizeof(*thread));

	thread->on_progress = on_progress;
	thread->data = data;
	thread->gpus = json_array();
	thread->run = xcalloc(1, sizeof(*thread->run));
	thread->run->table = process_table_new();
	thread->worker = worker_new(loop, &ops, thread->run, thread);
	uv_timer_init(loop, &thread->timer);
	thread->timer.data = thread;
	return thread;
}

static void on_closed(uv_handle_t *timer)
{
	struct proc_thread *thread = timer->data;

	json_decref(thread->gpus);
	json_decref(thread->latest.processes);
	json_decref(thread->latest_full.processes);
	free(thread);
}

void proc_thread_close(struct proc_thread *thread)
{
	worker_free(thread->worker);
	uv_close((uv_handle_t *)&thread->timer, on_closed);
}

bool proc_thread_set_gpus(struct proc_thread *thread, const struct inventory *inventory)
{
	static const char *const keys[] = { "gpu_id", "index", "pci_address", NULL };
	json_t *gpus = json_array();
	bool changed;

	/* A card that the driver has not brought up has neither a gpu_id nor processes. */
	for (const struct gpu *gpu = inventory->gpus; gpu < inventory->gpus + inventory->gpu_count;
	     gpu++)
		if (gpu->usable || json_object_get(gpu->json, "gpu_id"))
			json_array_append_new(gpus,
					      json_copy_members(json_object(), gpu->json, keys));
	changed = !json_equal(gpus, thread->gpus);
	json_decref(thread->gpus);
	thread->gpus = gpus;
	if (changed) {
		set_scan(&thread->latest, (struct process_scan){ 0 });
		set_scan(&thread->latest_full, (struct process_scan){ 0 });
	}
	return changed;
}

static int keep_waiting(const struct proc_thread *thread, struct error *err)
{
	if (thread->stuck)
		return error_set(err, -ENODATA, "cannot read the processes: %s", thread->stuck);
	return -EAGAIN;
}

int proc_thread_get(struct proc_thread *thread, bool full, int64_t not_before_us,
		    const json_t **processes, struct error *err)
{
	const struct process_scan *scan = full ? &thread->latest_full : &thread->latest;
	int64_t *wanted_us = full ? &thread->wanted_full_us : &thread->wanted_us;

	not_before_us = MAX(not_before_us, 1);
	if (scan->started_us < not_before_us) {
		*wanted_us = MAX(*wanted_us, not_before_us);
		start_soon(thread);
		return keep_waiting(thread, err);
	}
	if (scan->error)
		return error_set(err, -ENODATA, "cannot read the processes in %s: %s",
				 KFD_PROCESSES, strerror(-scan->error));
	*processes = scan->processes;
	return 0;
}

struct lookup *lookup_new(struct proc_thread *thread, const struct caller *caller, bool private)
{
	struct lookup *lookup = xcalloc(1, sizeof(*lookup));

	lookup->thread = thread;
	lookup->check.caller = *caller;
	lookup->check.private = private;
	LIST_INSERT_HEAD(&thread->lookups, lookup, link);
	start_soon(thread);
	return lookup;
}

void lookup_free(struct lookup *lookup)
{
	if (lookup && !lookup->answered)
		LIST_REMOVE(lookup, link);
	free(lookup);
}

int lookup_result(const struct lookup *lookup, const struct permission **permission,
		  struct error *err)
{
	if (!lookup->answered)
		return keep_waiting(lookup->thread, err);
	*permission = &lookup->check.answer;
	return 0;
}
