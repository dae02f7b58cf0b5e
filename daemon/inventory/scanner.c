#include "daemon/inventory/scanner.h"

#include "daemon/inventory/pci.h"
#include "daemon/probe/runtime-files.h"
#include "daemon/sysfs.h"
#include "daemon/worker.h"
#include "proto/util/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

#define TICK_MS 1000
/* On a node of many partitions, the deep look is most of what an idle daemon does. */
#define DEEP_LOOK_MS 3000
/*
 * A scan takes milliseconds, and waits a second at most for a card that is stuck. This is counted
 * in ticks, so that a pause of the whole daemon, as when a VM is moved, is not taken for a hang.
 */
#define HANG_MS 4000
/* A scan that lacks something is taken again after 1, 2, 4 and at last this many ticks. */
#define RETRY_TICKS_MAX 16

/* One look at sysfs, on the worker's thread. */
struct sysfs_look {
	bool forced, deep;
	json_t *runtime_path;

	/* What the earlier looks saw. */
	uint64_t fingerprint, shallow_fingerprint;
	json_t *cards, *runtime_stamps;

	bool changed, runtime_changed, starved;
	struct scan *scan;
};

struct scanner {
	scanner_tick_fn *on_tick;
	void *data;
	uv_timer_t timer;
	struct worker *worker;
	struct sysfs_look *look; /* the worker's */
	json_t *runtime_path;

	uint64_t ticks, ticks_per_deep_look, hangs_at_tick;
	uint64_t rescan_at_tick;  /* when to scan even if nothing seems to change */
	unsigned int retry_ticks; /* the last wait for an incomplete scan */
	const char *trouble;
};

static void run_look(void *job)
{
	struct sysfs_look *look = job;
	uint64_t shallow = scan_fingerprint(SCAN_SHALLOW);
	bool deep =
		look->deep || look->forced || look->starved || shallow != look->shallow_fingerprint;

	look->shallow_fingerprint = shallow;
	look->changed = (deep && scan_fingerprint(SCAN_DEEP) != look->fingerprint) ||
			pci_drivers_changed(look->cards);
	look->runtime_changed =
		deep &&
		runtime_files_changed(look->runtime_stamps, json_string_value(look->runtime_path));
	look->starved = sysfs_was_starved();
	if (look->starved || !(look->changed || look->forced))
		return;
	look->scan = scan_take();
	look->starved = !look->scan;
	if (!look->scan)
		return;
	look->fingerprint = look->scan->fingerprint;
	json_decref(look->cards);
	look->cards = json_deep_copy(look->scan->cards);
}

static void free_look(void *job)
{
	struct sysfs_look *look = job;

	scan_free(look->scan);
	json_decref(look->runtime_path);
	json_decref(look->cards);
	json_decref(look->runtime_stamps);
	free(look);
}

static void plan_rescan(struct scanner *scanner, uint64_t ticks)
{
	scanner->rescan_at_tick = MIN(scanner->rescan_at_tick, scanner->ticks + ticks);
}

static void on_look_done(void *owner)
{
	struct scanner *scanner = owner;
	struct sysfs_look *look = scanner->look;
	struct scanner_news news = { look->scan, look->runtime_changed, NULL };

	if (look->starved)
		news.trouble = "gpuinfod is out of file descriptors or threads; raise its limits";
	/* The driver adds a GPU's files one by one, so a change is looked at twice. */
	if (look->changed || look->starved) {
		scanner->retry_ticks = 0;
		plan_rescan(scanner, 1);
	} else if (look->scan && look->scan->incomplete) {
		scanner->retry_ticks = MIN(MAX(2 * scanner->retry_ticks, 1), RETRY_TICKS_MAX);
		plan_rescan(scanner, scanner->retry_ticks);
	} else if (look->scan) {
		scanner->retry_ticks = 0;
	}
	look->scan = NULL;
	scanner->trouble = news.trouble;
	scanner->on_tick(scanner->data, &news);
}

static int start_look(struct scanner *scanner)
{
	struct sysfs_look *look = scanner->look;
	int r;

	look->forced = scanner->ticks >= scanner->rescan_at_tick;
	look->deep = scanner->ticks % scanner->ticks_per_deep_look == 0;
	json_decref(look->runtime_path);
	look->runtime_path = json_incref(scanner->runtime_path);
	scanner->hangs_at_tick = scanner->ticks + HANG_MS / uv_timer_get_repeat(&scanner->timer);
	r = worker_start(scanner->worker);
	if (r == 0 && look->forced)
		scanner->rescan_at_tick = UINT64_MAX;
	return r;
}

static void on_timer(uv_timer_t *timer)
{
	struct scanner *scanner = timer->data;

	scanner->ticks++;
	if (!worker_is_busy(scanner->worker)) {
		if (start_look(scanner) == 0)
			return;
		scanner->trouble = "gpuinfod cannot start a thread; raise its task limit";
	} else if (scanner->ticks >= scanner->hangs_at_tick) {
		scanner->trouble = "a read of sysfs, or of the runtime's folder, hangs; see dmesg "
				   "for a stuck GPU or file system";
	}
	scanner->on_tick(scanner->data, &(struct scanner_news){ .trouble = scanner->trouble });
}

struct scanner *scanner_new(uv_loop_t *loop, uint64_t period_ms, scanner_tick_fn *on_tick,
			    void *data)
{
	static const struct worker_ops ops = { run_look, on_look_done, free_look };
	struct scanner *scanner = xcalloc(1, sizeof(*scanner));
	uint64_t tick_ms = MIN(TICK_MS, period_ms);

	scanner->on_tick = on_tick;
	scanner->data = data;
	scanner->ticks_per_deep_look = MIN(DEEP_LOOK_MS, period_ms) / tick_ms;
	scanner->look = xcalloc(1, sizeof(*scanner->look));
	scanner->look->runtime_stamps = json_object();
	scanner->worker = worker_new(loop, &ops, scanner->look, scanner);
	uv_timer_init(loop, &scanner->timer);
	scanner->timer.data = scanner;
	uv_timer_start(&scanner->timer, on_timer, 0, tick_ms);
	return scanner;
}

static void on_closed(uv_handle_t *timer)
{
	struct scanner *scanner = timer->data;

	json_decref(scanner->runtime_path);
	free(scanner);
}

void scanner_close(struct scanner *scanner)
{
	worker_free(scanner->worker);
	uv_close((uv_handle_t *)&scanner->timer, on_closed);
}

void scanner_force(struct scanner *scanner)
{
	plan_rescan(scanner, 0);
	if (!worker_is_busy(scanner->worker))
		start_look(scanner);
}

void scanner_watch_runtime(struct scanner *scanner, const char *path)
{
	json_decref(scanner->runtime_path);
	scanner->runtime_path = json_string(path);
}
