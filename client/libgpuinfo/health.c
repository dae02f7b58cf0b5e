/* The problems that stand, and the events of the node's history. */
#include "client/libgpuinfo/value.h"

static enum gpuinfo_severity get_severity(const void *handle)
{
	if (gpuinfo_value_is(handle, "severity", "error"))
		return GPUINFO_SEVERITY_ERROR;
	if (gpuinfo_value_is(handle, "severity", "warning"))
		return GPUINFO_SEVERITY_WARNING;
	return GPUINFO_SEVERITY_NONE;
}

const char *gpuinfo_problem_get_code(const struct gpuinfo_problem *problem)
{
	return gpuinfo_value_text(problem, "code");
}

const char *gpuinfo_problem_get_message(const struct gpuinfo_problem *problem)
{
	return gpuinfo_value_text(problem, "message");
}

const char *gpuinfo_problem_get_pci_address(const struct gpuinfo_problem *problem)
{
	return gpuinfo_value_text(problem, "pci_address");
}

enum gpuinfo_severity gpuinfo_problem_get_severity(const struct gpuinfo_problem *problem)
{
	return get_severity(problem);
}

int gpuinfo_problem_get_since(const struct gpuinfo_problem *problem, int64_t *out)
{
	return gpuinfo_value_time(problem, "since", out);
}

int gpuinfo_problem_get_gpu_index(const struct gpuinfo_problem *problem, size_t position,
				  uint64_t *out)
{
	return gpuinfo_value_uint(gpuinfo_value_item(problem, "gpus", position), "", out);
}

int gpuinfo_event_get_id(const struct gpuinfo_event *event, uint64_t *out)
{
	return gpuinfo_value_uint(event, "id", out);
}

int gpuinfo_event_get_time(const struct gpuinfo_event *event, int64_t *out)
{
	return gpuinfo_value_time(event, "time", out);
}

const char *gpuinfo_event_get_kind(const struct gpuinfo_event *event)
{
	return gpuinfo_value_text(event, "kind");
}

const char *gpuinfo_event_get_code(const struct gpuinfo_event *event)
{
	return gpuinfo_value_text(event, "code");
}

const char *gpuinfo_event_get_message(const struct gpuinfo_event *event)
{
	return gpuinfo_value_text(event, "message");
}

const char *gpuinfo_event_get_pci_address(const struct gpuinfo_event *event)
{
	return gpuinfo_value_text(event, "pci_address");
}

enum gpuinfo_severity gpuinfo_event_get_severity(const struct gpuinfo_event *event)
{
	return get_severity(event);
}

int gpuinfo_event_get_gpu_index(const struct gpuinfo_event *event, size_t position, uint64_t *out)
{
	return gpuinfo_value_uint(gpuinfo_value_item(event, "gpus", position), "", out);
}

int gpuinfo_event_get_uid(const struct gpuinfo_event *event, uint64_t *out)
{
	return gpuinfo_value_uint(event, "uid", out);
}
