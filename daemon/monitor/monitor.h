/*
 * Live readings, taken on demand in rounds. Each physical GPU has a worker of its own, so one that
 * hangs costs one thread, once, and the others' readings still come.
 */
#pragma once

#include "proto/method/method.h"

#include <uv.h>

/* Reading a healthy GPU takes some milliseconds. After this a round ends without it. */
#define ROUND_DEADLINE_MS 500

struct monitor {
	void (*on_round)(void *data); /* a round has ended */
	void *data;

	uv_timer_t deadline;
	struct device *devices;	   /* a list, with some that are gone or stuck */
	struct device **by_gpu;	   /* for each GPU of the inventory; NULL without a PCI address */
	size_t outstanding;	   /* reads of the round that is under way */
	int64_t round_us;	   /* when that began */
	int64_t finished_round_us; /* when the last whole one began; 0 if it will not do */
	struct live live;
};

/* Call it once the first two members are set. */
void monitor_start(struct monitor *monitor, uv_loop_t *loop);
void monitor_close(struct monitor *monitor);

void monitor_set_inventory(struct monitor *monitor, const struct inventory *inventory);

/* Whether the readings were begun at @not_before_us or later. If not, a round is now under way. */
bool monitor_refresh(struct monitor *monitor, int64_t not_before_us);

/* The readings and their problems as of now, valid until the next call. */
const struct live *monitor_live(struct monitor *monitor);
