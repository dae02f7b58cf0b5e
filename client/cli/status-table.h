/* The readings that matter most, in one row for each physical GPU. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* The fields that the table shows. */
#define STATUS_TABLE_FIELDS                                                                        \
	"index,partitions,responding,power_state,busy_percent,memory_used_bytes,"                  \
	"memory_total_bytes,temperatures.celsius,power_watts,power_cap_watts,fan_rpm,clocks,"      \
	"pcie_speed_gt_s,pcie_width,pcie_max_width,ecc.uncorrectable,ecc.correctable,"             \
	"throttle.reason,throttle.active,xgmi_links.up"

/* @gpus is that member of a "status" result. */
void status_table_add(struct buffer *out, const json_t *gpus);
