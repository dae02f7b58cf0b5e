/* The readings that come from gpu_metrics: energy, throttling, XGMI, PCIe and partitions' load. */
#pragma once

#include "daemon/monitor/gpu-metrics.h"

#include <jansson.h>

/* A number of partitions that stands for as many as the GPU has dies. */
#define PARTITION_FOR_EACH_DIE METRIC_VALUES_MAX

/* What is remembered of one GPU's earlier tables, from which the running totals are made. */
struct firmware_readings;

struct firmware_readings *firmware_readings_new(void);
void firmware_readings_free(struct firmware_readings *state);

/*
 * Takes the GPU's next table, and adds what it says to @readings. @chip_id is the GPU's PCI
 * device id, and @partitions is how many its partition mode makes. Either is 0 if it is unknown.
 */
void firmware_readings_add(struct firmware_readings *state, const struct gpu_metrics *table,
			   unsigned int chip_id, unsigned int partitions, json_t *readings);
