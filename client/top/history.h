/* The recent readings of each physical GPU, for the graphs. Times are on the monotonic clock. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/* No graph is wider than this. */
#define SERIES_POINTS_MAX 400

enum quantity {
	QUANTITY_BUSY,
	QUANTITY_MEMORY,
	QUANTITY_TEMPERATURE,
	QUANTITY_POWER,
	QUANTITY_THROTTLE,
	QUANTITY_COUNT,
};

struct series {
	double points[SERIES_POINTS_MAX]; /* oldest first; NAN for a time without readings */
	double top; /* the GPU's limit, or the highest point if that is more */
};

struct history;

struct history *history_new(int64_t interval_ms);
void history_free(struct history *history); /* accepts NULL */

/* Moves the end of every series to @time_ms, and adds the "gpus" of a status, which may be NULL. */
void history_add(struct history *history, int64_t time_ms, const json_t *gpus);

/* Gives @count points. Each is the mean of so many intervals that all cover history_span_ms(). */
void history_read(const struct history *history, const json_t *gpu, enum quantity quantity,
		  int count, struct series *series);
int64_t history_span_ms(const struct history *history, int count);
