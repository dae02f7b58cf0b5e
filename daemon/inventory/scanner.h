/* Watches sysfs from a thread. KFD sends no events, so its topology has to be polled. */
#pragma once

#include "daemon/inventory/scan.h"
#include "daemon/worker.h"

struct scanner {
	/* After each look. @scan, which the callee then owns, is NULL if there is nothing new. */
	void (*on_tick)(struct scanner *scanner, struct scan *scan);
	void *data;

	const char *trouble; /* why the last scan may be out of date, or NULL */
	uv_timer_t timer;
	struct worker *worker;
	struct scan_job *job;
	unsigned int rescans; /* still to take, even if nothing seems to change */
	unsigned int late_ticks;
};

/* Call it once the first two members are set. */
void scanner_start(struct scanner *scanner, uv_loop_t *loop);
void scanner_close(struct scanner *scanner);

/* Takes a full scan as soon as it can. */
void scanner_force(struct scanner *scanner);
