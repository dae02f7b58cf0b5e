/* Problems: JSON objects with a code, a severity and a message that gives cause and cure. */
#pragma once

#include "proto/util/macros.h"

#include <jansson.h>
#include <stdbool.h>

/* Why a probe gave no answer. */
#define PROBLEM_NO_DRIVER "no_driver"
#define PROBLEM_KFD_MISSING "kfd_missing"
#define PROBLEM_KFD_PERMISSION "kfd_permission_denied"
#define PROBLEM_RENDER_PERMISSION "render_node_permission_denied"
#define PROBLEM_RUNTIME_NOT_FOUND "runtime_not_found"
#define PROBLEM_HSA_INIT_FAILED "hsa_init_failed"
#define PROBLEM_PROBE_TIMEOUT "probe_timeout"
#define PROBLEM_PROBE_CRASHED "probe_crashed"
#define PROBLEM_PROBE_GARBLED "probe_bad_output"
#define PROBLEM_PROBE_NOT_STARTED "probe_not_started"
#define PROBLEM_AGENT_QUERY_FAILED "agent_query_failed"
#define PROBLEM_NO_GPU_VISIBLE "no_gpu_visible"

/* Which GPUs there are, and whether they can be used. */
#define PROBLEM_PROBE_PENDING "probe_pending"
#define PROBLEM_ATTRIBUTE_FAILED "attribute_query_failed"
#define PROBLEM_NO_GPU "no_gpu"
#define PROBLEM_NO_USABLE_GPU "no_usable_gpu"
#define PROBLEM_TOO_FEW_GPUS "too_few_gpus"
#define PROBLEM_GPU_UNSUPPORTED "gpu_unsupported_by_runtime"
#define PROBLEM_GPU_NOT_VISIBLE "gpu_not_visible"
#define PROBLEM_RENDER_UNAVAILABLE "render_node_unavailable"
#define PROBLEM_KFD_NODE_UNREADABLE "kfd_node_unreadable"
#define PROBLEM_SYSFS_UNREADABLE "sysfs_unreadable"
#define PROBLEM_GPU_NOT_INITIALIZED "gpu_not_initialized"
#define PROBLEM_GPU_PASSED_THROUGH "gpu_passed_through"
#define PROBLEM_GPU_LOST "gpu_lost"
#define PROBLEM_BASELINE_DIFFERS "baseline_differs"

/* What a GPU's readings show. */
#define PROBLEM_ECC_ROSE "ecc_errors_rose"
#define PROBLEM_ECC_EARLIER "ecc_errors_earlier"
#define PROBLEM_ECC_DEFERRED "ecc_deferred"
#define PROBLEM_ECC_CORRECTABLE_RATE "ecc_correctable_rate"
#define PROBLEM_ECC_UNREADABLE "ecc_unreadable"
#define PROBLEM_RAS_FATAL "ras_fatal"
#define PROBLEM_BAD_PAGES "bad_pages"
#define PROBLEM_BAD_PAGES_LIMIT "bad_pages_limit"
#define PROBLEM_XGMI_LINK_DOWN "xgmi_link_down"
#define PROBLEM_TOO_HOT "too_hot"
#define PROBLEM_THERMAL_THROTTLING "thermal_throttling"
#define PROBLEM_POWER_CAP_LOWERED "power_cap_lowered"
#define PROBLEM_PCIE_DEGRADED "pcie_degraded"
#define PROBLEM_PCIE_ERRORS "pcie_errors"
#define PROBLEM_GPU_RESET "gpu_reset"
#define PROBLEM_GPU_UNRESPONSIVE "gpu_unresponsive"
#define PROBLEM_GPU_NOT_READ "gpu_not_read"
#define PROBLEM_SENSOR_FAILED "sensor_read_failed"

/* About the daemon's own files. */
#define PROBLEM_STATE_LOST "state_lost"
#define PROBLEM_STATE_DAMAGED "state_damaged"
#define PROBLEM_STATE_NOT_SAVED "state_not_saved"
#define PROBLEM_HISTORY_DAMAGED "history_damaged"
#define PROBLEM_HISTORY_UNAVAILABLE "history_unavailable"
#define PROBLEM_CONFIG_INVALID "config_invalid"

enum severity {
	SEVERITY_WARNING,
	SEVERITY_ERROR, /* makes the node unhealthy */
};

enum problem_trait {
	/* It stands until the node reboots or an admin clears it. */
	IS_DAMAGE = 1 << 0,
	/* The runtime's view of the GPUs is not known. */
	IS_PROBE_FAILURE = 1 << 1,
	/* A node with this and no error is of unknown health. */
	HIDES_VERDICT = 1 << 2,
	/* Answers other than health rest on it, so a site may not ignore it. */
	IS_ESSENTIAL = 1 << 3,
};

/* A row of the one table of problems. */
struct problem_kind {
	const char *code;
	enum severity severity; /* by default */
	unsigned int traits;
};

/* Ends with an empty row. */
extern const struct problem_kind problem_kinds[];

/* NULL for a site's own rule, a code of a later release, or NULL. */
const struct problem_kind *problem_kind_find(const char *code);
bool problem_has_trait(const char *code, enum problem_trait trait);

/* The problem has its kind's severity. */
json_t *problem_new(const char *code, const char *format, ...) PRINTF(2);
void problem_set_severity(json_t *problem, enum severity severity);
bool problem_is_error(const json_t *problem);

/* Appends @problem, which is about the card at @pci_address, and takes its reference. */
void problems_add_for_card(json_t *problems, const char *pci_address, json_t *problem);

/* What stays the same while a problem stands, and tells it from others. The caller frees it. */
char *problem_identify(const json_t *problem);

/* These give the first that fits, or NULL. */
json_t *problems_find(const json_t *problems, const char *code);
json_t *problems_find_trait(const json_t *problems, enum problem_trait trait);
json_t *problems_find_error(const json_t *problems);

/* A new array with the errors, and then the warnings. */
json_t *problems_sort(const json_t *problems);
