/* The readings that matter most. A row is one of the "gpus" of a "status" result. */
#pragma once

#include "client/common/columns.h"

/* The fields that the columns show. */
#define STATUS_COLUMN_FIELDS                                                                       \
	"index,partitions,responding,power_state,busy_percent,memory_used_bytes,"                  \
	"memory_total_bytes,temperatures.celsius,power_watts,power_cap_watts,fan_rpm,clocks,"      \
	"pcie_speed_gt_s,pcie_width,pcie_max_width,ecc.uncorrectable,ecc.correctable,"             \
	"throttle.reason,throttle.active,xgmi_links.up"

enum status_column {
	STATUS_GPU,
	STATUS_BUSY,
	STATUS_MEMORY,
	STATUS_TEMPERATURE,
	STATUS_POWER,
	STATUS_FAN,
	STATUS_CLOCK,
	STATUS_LINK,
	STATUS_ECC,
	STATUS_THROTTLE,
	STATUS_STATE,
	STATUS_COLUMN_COUNT,
};

extern const struct column_spec status_columns[STATUS_COLUMN_COUNT];

/* The temperature that the column shows, as a JSON number; or NULL. */
const json_t *status_hottest(const json_t *gpu);
