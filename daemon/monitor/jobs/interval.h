/* What a card did between two of its readings. A figure that they do not give is NAN. */
#pragma once

#include <jansson.h>

struct interval {
	const json_t *before, *after; /* either may be NULL */
	double seconds;
};

/* At its end. It is the whole card's if @partition is -1, or has no load of its own. */
double interval_busy_percent(const struct interval *interval, int partition);

double interval_energy_joules(const struct interval *interval);
double interval_throttled_seconds(const struct interval *interval);
