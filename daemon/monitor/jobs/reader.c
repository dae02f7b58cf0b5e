#include "daemon/monitor/jobs/reader.h"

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

struct question {
	struct caller caller;
	bool private;
	struct permission answer;
};

struct scan {
	int64_t started_us; /* 0 if there has been none */
	int error;
	json_t *processes;
};

/* What the thread does in one run. It may outlive the reader. */
struct run {
	struct process_table *table;
	json_t *gpus; /* NULL if it does not scan */
	enum scan_depth depth;
	struct scan scan;
	struct question *questions;
	size_t question_count;
};

struct reader {
	void (*on_progress)(void *data);
	void *data;
	struct worker *worker;
	struct run *run;   /* the worker's */
	uv_timer_t timer;  /* starts the next run, or is the deadline of one that is under way */
	const char *stuck; /* why waiting is of no use, or NULL */

	json_t *gpus;
	struct scan latest, latest_full;
	int64_t wanted_us, wanted_full_us; /* each of those should have begun by then */
	LIST_HEAD(, lookup) lookups;	   /* that have no answer yet */
};

struct lookup {
	LIST_ENTRY(lookup) link;
	struct reader *reader;
	struct question question;
	const struct question *copy; /* in the run that is under way */
	bool answered;
};

static void do_run(void *job)
{
	struct run *run = job;

	for (struct question *q = run->questions; q < run->questions + run->question_count; q++)
		permission_find(&q->caller, q->private, &q->answer);
	if (run->gpus)
		run->scan.error =
			process_table_scan(run->table, run->depth, run->gpus, &run->scan.processes);
}

static void set_scan(struct scan *scan, struct scan value)
{
	json_incref(value.processes);
	json_decref(scan->processes);
	*scan = value;
}

static void free_run(void *job)
{
	struct run *run = job;

	process_table_free(run->table);
	json_decref(run->gpus);
	json_decref(run->scan.processes);
	free(run->questions);
	free(run);
}

static bool wants_full_scan(const struct reader *reader)
{
	return reader->latest_full.started_us < reader->wanted_full_us;
}

static bool wants_scan(const struct reader *reader)
{
	return reader->latest.started_us < reader->wanted_us || wants_full_scan(reader);
}

static void prepare_run(struct reader *reader)
{
	struct run *run = reader->run;
	struct lookup *lookup;
	size_t count = 0;

	run->gpus = wants_scan(reader) ? json_deep_copy(reader->gpus) : NULL;
	run->depth = wants_full_scan(reader) ? SCAN_FULL : SCAN_QUICK;
	run->scan.started_us = clock_now_us();
	LIST_FOREACH(lookup, &reader->lookups, link)
		count++;
	run->questions = xreallocarray(run->questions, count + 1, sizeof(*run->questions));
	run->question_count = 0;
	LIST_FOREACH(lookup, &reader->lookups, link) {
		run->questions[run->question_count] = lookup->question;
		lookup->copy = &run->questions[run->question_count++];
	}
}

static void clear_run(struct run *run)
{
	json_decref(run->gpus);
	run->gpus = NULL;
	set_scan(&run->scan, (struct scan){ 0 });
}

static void on_timer(uv_timer_t *timer)
{
	struct reader *reader = timer->data;

	uv_update_time(timer->loop);
	if (worker_is_busy(reader->worker)) {
		reader->stuck = "a read in /proc or " KFD_PROCESSES " hangs; see dmesg";
		reader->on_progress(reader->data);
		return;
	}
	prepare_run(reader);
	uv_timer_start(timer, on_timer, READER_DEADLINE_MS, 0);
	if (worker_start(reader->worker) < 0) {
		clear_run(reader->run);
		reader->stuck = "gpuinfod cannot start a thread; raise its task limit";
		reader->on_progress(reader->data);
	}
}

/* Whatever is asked for in one pass of the loop is done in one run. */
static void start_soon(struct reader *reader)
{
	if (!worker_is_busy(reader->worker) && !uv_is_active((uv_handle_t *)&reader->timer))
		uv_timer_start(&reader->timer, on_timer, 0, 0);
}

static void on_run_done(void *owner)
{
	struct reader *reader = owner;
	struct run *run = reader->run;

	uv_timer_stop(&reader->timer);
	reader->stuck = NULL;
	for (struct lookup *lookup = LIST_FIRST(&reader->lookups), *next; lookup; lookup = next) {
		next = LIST_NEXT(lookup, link);
		if (!lookup->copy)
			continue;
		lookup->question = *lookup->copy;
		lookup->answered = true;
		LIST_REMOVE(lookup, link);
	}
	if (json_equal(run->gpus, reader->gpus)) {
		set_scan(&reader->latest, run->scan);
		if (run->depth == SCAN_FULL)
			set_scan(&reader->latest_full, run->scan);
	}
	clear_run(run);
	if (wants_scan(reader) || !LIST_EMPTY(&reader->lookups))
		start_soon(reader);
	reader->on_progress(reader->data);
}

struct reader *reader_new(uv_loop_t *loop, void (*on_progress)(void *data), void *data)
{
	static const struct worker_ops ops = { do_run, on_run_done, free_run };
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->on_progress = on_progress;
	reader->data = data;
	reader->gpus = json_array();
	reader->run = xcalloc(1, sizeof(*reader->run));
	reader->run->table = process_table_new();
	reader->worker = worker_new(loop, &ops, reader->run, reader);
	uv_timer_init(loop, &reader->timer);
	reader->timer.data = reader;
	return reader;
}

static void on_closed(uv_handle_t *timer)
{
	struct reader *reader = timer->data;

	json_decref(reader->gpus);
	json_decref(reader->latest.processes);
	json_decref(reader->latest_full.processes);
	free(reader);
}

void reader_close(struct reader *reader)
{
	worker_free(reader->worker);
	uv_close((uv_handle_t *)&reader->timer, on_closed);
}

bool reader_set_gpus(struct reader *reader, const struct inventory *inventory)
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
	changed = !json_equal(gpus, reader->gpus);
	json_decref(reader->gpus);
	reader->gpus = gpus;
	if (changed) {
		set_scan(&reader->latest, (struct scan){ 0 });
		set_scan(&reader->latest_full, (struct scan){ 0 });
	}
	return changed;
}

static int keep_waiting(const struct reader *reader, struct error *err)
{
	if (reader->stuck)
		return error_set(err, -ENODATA, "cannot read the processes: %s", reader->stuck);
	return -EAGAIN;
}

int reader_get(struct reader *reader, bool full, int64_t not_before_us, const json_t **processes,
	       struct error *err)
{
	const struct scan *scan = full ? &reader->latest_full : &reader->latest;
	int64_t *wanted_us = full ? &reader->wanted_full_us : &reader->wanted_us;

	not_before_us = MAX(not_before_us, 1);
	if (scan->started_us < not_before_us) {
		*wanted_us = MAX(*wanted_us, not_before_us);
		start_soon(reader);
		return keep_waiting(reader, err);
	}
	if (scan->error)
		return error_set(err, -ENODATA, "cannot read the processes in %s: %s",
				 KFD_PROCESSES, strerror(-scan->error));
	*processes = scan->processes;
	return 0;
}

struct lookup *lookup_new(struct reader *reader, const struct caller *caller, bool private)
{
	struct lookup *lookup = xcalloc(1, sizeof(*lookup));

	lookup->reader = reader;
	lookup->question.caller = *caller;
	lookup->question.private = private;
	LIST_INSERT_HEAD(&reader->lookups, lookup, link);
	start_soon(reader);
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
		return keep_waiting(lookup->reader, err);
	*permission = &lookup->question.answer;
	return 0;
}
