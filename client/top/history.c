#include "client/top/history.h"

#include "client/common/status-columns.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* Even a narrow graph covers this many rounds, which by default are two minutes. */
#define SPAN_ROUNDS_MIN 120
#define ROUNDS_KEPT SERIES_POINTS_MAX
#define TEMPERATURE_TOP_CELSIUS 100

/* One physical GPU. Its address stays the same when it is repartitioned or others are lost. */
struct track {
	struct track *next;
	char *pci_address;
	double limits[QUANTITY_COUNT];
	float values[ROUNDS_KEPT][QUANTITY_COUNT]; /* a ring, indexed by the round */
};

struct history {
	int64_t interval_ms;
	int64_t round; /* the newest; a round's number is its time divided by the interval */
	struct track *tracks;
};

struct history *history_new(int64_t interval_ms)
{
	struct history *history = xcalloc(1, sizeof(*history));

	history->interval_ms = interval_ms;
	return history;
}

void history_free(struct history *history)
{
	while (history && history->tracks) {
		struct track *track = history->tracks;

		history->tracks = track->next;
		free(track->pci_address);
		free(track);
	}
	free(history);
}

static struct track *find_track(const struct history *history, const json_t *gpu)
{
	const char *address = json_get_text(gpu, "pci_address");

	for (struct track *track = history->tracks; address && track; track = track->next)
		if (!strcmp(track->pci_address, address))
			return track;
	return NULL;
}

/* Marks the @count rounds up to @last as having no readings. */
static void clear_rounds(struct track *track, int64_t last, int64_t count)
{
	for (int64_t i = 0; i < MIN(count, ROUNDS_KEPT); i++)
		array_foreach(value, track->values[(last + ROUNDS_KEPT - i) % ROUNDS_KEPT])
			*value = NAN;
}

static struct track *add_track(struct history *history, const char *pci_address)
{
	struct track *track = xcalloc(1, sizeof(*track));

	track->pci_address = xstrdup(pci_address);
	track->limits[QUANTITY_BUSY] = track->limits[QUANTITY_THROTTLE] = 100;
	track->limits[QUANTITY_TEMPERATURE] = TEMPERATURE_TOP_CELSIUS;
	clear_rounds(track, history->round, ROUNDS_KEPT);
	track->next = history->tracks;
	history->tracks = track;
	return track;
}

static double number_or(const json_t *number, double absent)
{
	return json_is_number(number) ? json_number_value(number) : absent;
}

/* The share of the time under the reason that held longest. Some GPUs say only yes or no. */
static double throttled_percent(const json_t *gpu)
{
	const json_t *entry;
	double most = NAN;
	size_t i;

	json_array_foreach(json_object_get(gpu, "throttle"), i, entry) {
		const json_t *active = json_object_get(entry, "active");
		double percent = number_or(json_object_get(entry, "percent"),
					   json_is_true(active) ? 100 : 0);

		if (active && (isnan(most) || percent > most))
			most = percent;
	}
	return most;
}

static void record(struct track *track, int64_t round, const json_t *gpu)
{
	float *values = track->values[round % ROUNDS_KEPT];
	double *limits = track->limits;

	values[QUANTITY_BUSY] = number_or(json_object_get(gpu, "busy_percent"), NAN);
	values[QUANTITY_MEMORY] = number_or(json_object_get(gpu, "memory_used_bytes"), NAN);
	values[QUANTITY_TEMPERATURE] = number_or(status_hottest(gpu), NAN);
	values[QUANTITY_POWER] = number_or(json_object_get(gpu, "power_watts"), NAN);
	values[QUANTITY_THROTTLE] = throttled_percent(gpu);
	limits[QUANTITY_MEMORY] =
		number_or(json_object_get(gpu, "memory_total_bytes"), limits[QUANTITY_MEMORY]);
	limits[QUANTITY_POWER] =
		number_or(json_object_get(gpu, "power_cap_watts"), limits[QUANTITY_POWER]);
}

void history_add(struct history *history, int64_t time_ms, const json_t *gpus)
{
	int64_t round = time_ms / history->interval_ms;
	const json_t *gpu;
	size_t i;

	for (struct track *track = history->tracks; track; track = track->next)
		clear_rounds(track, round, round - history->round);
	/* An answer that was held up belongs to no one time. */
	if (round < history->round)
		return;
	history->round = round;
	json_array_foreach(gpus, i, gpu) {
		const char *address = json_get_text(gpu, "pci_address");
		struct track *track = find_track(history, gpu);

		if (address)
			record(track ? track : add_track(history, address), round, gpu);
	}
}

static int rounds_per_point(int count)
{
	return howmany(SPAN_ROUNDS_MIN, MAX(count, 1));
}

int64_t history_span_ms(const struct history *history, int count)
{
	return history->interval_ms * rounds_per_point(count) * count;
}

static double mean(const struct track *track, enum quantity quantity, int64_t first, int64_t last)
{
	double sum = 0;
	int known = 0;

	for (int64_t round = MAX(first, 0); round <= last; round++) {
		double value = track->values[round % ROUNDS_KEPT][quantity];

		sum += isnan(value) ? 0 : value;
		known += !isnan(value);
	}
	return known ? sum / known : NAN;
}

/* A round stays with the same point as the graph moves on, so that its shape does not change. */
void history_read(const struct history *history, const json_t *gpu, enum quantity quantity,
		  int count, struct series *series)
{
	const struct track *track = find_track(history, gpu);
	int step = rounds_per_point(count);
	int64_t first = (history->round / step - count + 1) * step;

	series->top = track ? track->limits[quantity] : 0;
	for (int i = 0; i < count; i++, first += step) {
		int64_t last = MIN(first + step - 1, history->round);

		series->points[i] = track ? mean(track, quantity, first, last) : NAN;
		if (series->points[i] > series->top)
			series->top = series->points[i];
	}
}
