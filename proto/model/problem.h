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

/* About the node or some of its GPUs. */
#define PROBLEM_PROBE_PENDING "probe_pending"
#define PROBLEM_ATTRIBUTE_FAILED "attribute_query_failed"
#define PROBLEM_NO_GPU "no_gpu"
#define PROBLEM_GPU_UNSUPPORTED "gpu_unsupported_by_runtime"
#define PROBLEM_GPU_NOT_VISIBLE "gpu_not_visible"
#define PROBLEM_RENDER_UNAVAILABLE "render_node_unavailable"
#define PROBLEM_KFD_NODE_UNREADABLE "kfd_node_unreadable"
#define PROBLEM_SYSFS_UNREADABLE "sysfs_unreadable"
#define PROBLEM_GPU_NOT_INITIALIZED "gpu_not_initialized"
#define PROBLEM_GPU_PASSED_THROUGH "gpu_passed_through"
#define PROBLEM_GPU_LOST "gpu_lost"

/* Only in the health report. */
#define PROBLEM_TOO_FEW_GPUS "too_few_gpus"
#define PROBLEM_ECC_ROSE "ecc_errors_rose"
#define PROBLEM_ECC_EARLIER "ecc_errors_earlier"
#define PROBLEM_GPU_UNRESPONSIVE "gpu_unresponsive"
#define PROBLEM_SENSOR_FAILED "sensor_read_failed"

enum severity {
	SEVERITY_WARNING,
	SEVERITY_ERROR, /* makes the node unhealthy */
};

json_t *problem_new(const char *code, enum severity severity, const char *format, ...) PRINTF(3);
#define problem_new_error(code, ...) problem_new(code, SEVERITY_ERROR, __VA_ARGS__)

/* Appends @problem, which is about the card at @pci_address, and takes its reference. */
void problems_add_for_card(json_t *problems, const char *pci_address, json_t *problem);

bool problem_is_error(const json_t *problem);

/* Whether @code, which may be NULL, means that the runtime's view is unknown. */
bool problem_is_probe_failure(const char *code);

/* The first with this code, or NULL. */
json_t *problems_find(const json_t *problems, const char *code);
