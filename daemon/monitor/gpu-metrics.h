/*
 * The parser of gpu_metrics, the binary table in which amdgpu passes on the firmware's counters.
 * Its layouts are the structs of Linux's kgd_pp_interface.h. Only what no other file of the GPU
 * has is taken from it.
 */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The most values that a metric has: one for each XGMI port, compute die or partition. */
#define METRIC_VALUES_MAX 8
#define METRIC_ABSENT UINT64_MAX

#define REVISION(format, content) ((format) << 8 | (content))

enum metric_id {
	METRIC_HOTSPOT_CELSIUS,
	METRIC_ENERGY,	      /* in 2^-16 J on MI200 and later */
	METRIC_THROTTLE_BITS, /* those that mean the same on every chip */
	METRIC_CLOCK_NS,
	METRIC_TICKS, /* of the firmware, each about 1 ms */
	/* A residency is the number of ticks for which a limit held the clocks down. */
	METRIC_POWER_RESIDENCY,
	METRIC_PROCHOT_RESIDENCY,
	METRIC_CHIP_HEAT_RESIDENCY,
	METRIC_REGULATOR_HEAT_RESIDENCY,
	METRIC_MEMORY_HEAT_RESIDENCY,
	METRIC_PCIE_RECOVERIES,
	METRIC_PCIE_REPLAYS,
	METRIC_XGMI_READ_KIB,
	METRIC_XGMI_WRITTEN_KIB,
	METRIC_XGMI_STATUS, /* 0 is down, 1 is up, and 2 is unknown */
	METRIC_PARTITION_COUNT,
	METRIC_PARTITION_BUSY_PERCENT,
	METRIC_DIE_BUSY_PERCENT,
	METRIC_COUNT,
};

struct metric {
	unsigned int count;		    /* 0 if the table lacks the metric */
	unsigned int width;		    /* of each value in the table, in bytes */
	uint64_t values[METRIC_VALUES_MAX]; /* METRIC_ABSENT where there is none */
};

struct gpu_metrics {
	unsigned int revision;
	struct metric items[METRIC_COUNT];
};

/* Returns 0, -EOPNOTSUPP for a revision that is unknown, or -EBADMSG for a damaged table. */
int gpu_metrics_parse(const uint8_t *bytes, size_t len, struct gpu_metrics *out);

/* The first value of a metric, or METRIC_ABSENT. */
static inline uint64_t gpu_metrics_get(const struct gpu_metrics *table, enum metric_id id)
{
	return table->items[id].values[0];
}

/* The rounded mean of those among @count loads that are percentages, or METRIC_ABSENT. */
uint64_t gpu_metrics_mean_percent(const uint64_t *loads, unsigned int count);
