/* Times of day, held as milliseconds since 1970, and durations as people type them. */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>
#include <stdint.h>

int64_t time_now_ms(void);

/* A new JSON string in RFC 3339 and UTC, to the second: "2027-01-02T03:04:05Z". */
json_t *time_format(int64_t time_ms);

/*
 * Reads a duration, which means that long before @now_ms, or a date with an optional time and
 * offset, as in RFC 3339. Without an offset it is local time. "today" and "yesterday" are dates.
 * Returns 0 or -EINVAL.
 */
int time_parse(const char *text, int64_t now_ms, int64_t *time_ms, struct error *err);

/* Reads "90s", "5m", "1.5 hours", "2d" or "1h30m". A bare number is seconds. 0 or -EINVAL. */
int duration_parse(const char *text, int64_t *duration_ms, struct error *err);
