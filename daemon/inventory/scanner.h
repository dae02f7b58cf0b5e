/* Watches sysfs from a thread. KFD sends no events, so its topology has to be polled. */
#pragma once

#include "daemon/inventory/scan.h"

#include <uv.h>

struct scanner;

/* What the scanner has to tell at one tick. */
struct scanner_news {
	struct scan *scan;    /* which the callee then owns; NULL if there is nothing new */
	bool runtime_changed; /* the runtime's library is another file now */
	const char *trouble;  /* a constant that says why the last scan may be stale; or NULL */
};

typedef void scanner_tick_fn(void *data, const struct scanner_news *news);

/* Any change shows within @period_ms, the sampler's period, and most within a second. */
struct scanner *scanner_new(uv_loop_t *loop, uint64_t period_ms, scanner_tick_fn *on_tick,
			    void *data);
void scanner_close(struct scanner *scanner);

/* Takes a full scan as soon as it can. */
void scanner_force(struct scanner *scanner);

/* Names the library that the last probe loaded, so that it is watched too. */
void scanner_watch_runtime(struct scanner *scanner, const char *path);
