#include "daemon/inventory/scanner.h"

#include "daemon/sysfs.h"
#include "proto/util/alloc.h"

#include <stdlib.h>

/* With the grace for a missing GPU, well inside the 5 s in which a change must show. */
#define POLL_INTERVAL_MS 1000
#define LATE_TICKS_MAX 4
/* On a node of many partitions, the deep look is most of what an idle daemon does. */
#define DEEP_LOOK_TICKS 3

struct scan_job {
	struct scanner *scanner;
	bool forced, changed, starved;
	uint64_t fingerprint, shallow_fingerprint;
	unsigned int ticks;
	struct scan *scan;
};

static void run(void *data)
{
	struct scan_job *job = data;
	uint64_t shallow = scan_fingerprint(SCAN_SHALLOW);
	bool deep = job->forced || job->starved || shallow != job->shallow_fingerprint ||
		    ++job->ticks % DEEP_LOOK_TICKS == 0;

	job->shallow_fingerprint = shallow;
	job->changed = deep && scan_fingerprint(SCAN_DEEP) != job->fingerprint;
	job->starved = sysfs_was_starved();
	if (job->starved || !(job->changed || job->forced))
		return;
	job->scan = scan_take();
	job->starved = !job->scan;
	if (job->scan)
		job->fingerprint = job->scan->fingerprint;
}

static void done(void *data)
{
	struct scan_job *job = data;
	struct scanner *scanner = job->scanner;
	struct scan *scan = job->scan;

	job->scan = NULL;
	scanner->late_ticks = 0;
	scanner->trouble =
		job->starved ? "gpuinfod is out of file descriptors or threads; raise its limits"
			     : NULL;
	if (scan && job->forced)
		scanner->rescans--;
	/* The driver adds a GPU's files one by one, so a change is looked at twice. */
	if (scan && (job->changed || scan->incomplete) && !scanner->rescans)
		scanner->rescans = 1;
	scanner->on_tick(scanner, scan);
}

static void free_job(void *data)
{
	scan_free(((struct scan_job *)data)->scan);
	free(data);
}

static int look(struct scanner *scanner)
{
	scanner->job->forced = scanner->rescans > 0;
	return worker_start(scanner->worker);
}

static void on_timer(uv_timer_t *timer)
{
	struct scanner *scanner = timer->data;

	if (!worker_is_busy(scanner->worker) && look(scanner) == 0)
		return;
	if (!worker_is_busy(scanner->worker))
		scanner->trouble = "gpuinfod cannot start a thread; raise its task limit";
	else if (++scanner->late_ticks >= LATE_TICKS_MAX)
		scanner->trouble = "a read of sysfs hangs; see dmesg for a stuck GPU";
	scanner->on_tick(scanner, NULL);
}

void scanner_start(struct scanner *scanner, uv_loop_t *loop)
{
	static const struct worker_ops ops = { run, done, free_job };

	scanner->job = xcalloc(1, sizeof(*scanner->job));
	scanner->job->scanner = scanner;
	scanner->worker = worker_new(loop, &ops, scanner->job, scanner->job);
	uv_timer_init(loop, &scanner->timer);
	scanner->timer.data = scanner;
	uv_timer_start(&scanner->timer, on_timer, 0, POLL_INTERVAL_MS);
}

void scanner_force(struct scanner *scanner)
{
	/* A scan that is under way may have begun too early to count. */
	scanner->rescans = 1 + (worker_is_busy(scanner->worker) && scanner->job->forced);
	if (!worker_is_busy(scanner->worker))
		look(scanner);
}

void scanner_close(struct scanner *scanner)
{
	uv_close((uv_handle_t *)&scanner->timer, NULL);
	worker_free(scanner->worker);
}
