#include "proto/model/problem.h"

#include "proto/util/json.h"

#include <stdarg.h>
#include <stdio.h>

#define PROBE_FAILURE (IS_PROBE_FAILURE | IS_ESSENTIAL)

const struct problem_kind problem_kinds[] = {
	{ PROBLEM_NO_DRIVER, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_KFD_MISSING, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_KFD_PERMISSION, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_RENDER_PERMISSION, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_RUNTIME_NOT_FOUND, SEVERITY_WARNING, IS_PROBE_FAILURE },
	{ PROBLEM_HSA_INIT_FAILED, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_PROBE_TIMEOUT, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_PROBE_CRASHED, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_PROBE_GARBLED, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_PROBE_NOT_STARTED, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_AGENT_QUERY_FAILED, SEVERITY_ERROR, PROBE_FAILURE },
	{ PROBLEM_NO_GPU_VISIBLE, SEVERITY_ERROR, PROBE_FAILURE },

	{ PROBLEM_PROBE_PENDING, SEVERITY_WARNING, HIDES_VERDICT | IS_ESSENTIAL },
	{ PROBLEM_ATTRIBUTE_FAILED, SEVERITY_WARNING, 0 },
	{ PROBLEM_NO_GPU, SEVERITY_WARNING, 0 },
	{ PROBLEM_NO_USABLE_GPU, SEVERITY_ERROR, 0 },
	{ PROBLEM_TOO_FEW_GPUS, SEVERITY_ERROR, 0 },
	/* These five are only warnings for a card that is no Instinct. */
	{ PROBLEM_GPU_UNSUPPORTED, SEVERITY_ERROR, 0 },
	{ PROBLEM_GPU_NOT_VISIBLE, SEVERITY_ERROR, 0 },
	{ PROBLEM_RENDER_UNAVAILABLE, SEVERITY_ERROR, 0 },
	{ PROBLEM_KFD_NODE_UNREADABLE, SEVERITY_ERROR, 0 },
	{ PROBLEM_GPU_NOT_INITIALIZED, SEVERITY_ERROR, 0 },
	{ PROBLEM_SYSFS_UNREADABLE, SEVERITY_ERROR, HIDES_VERDICT | IS_ESSENTIAL },
	{ PROBLEM_GPU_PASSED_THROUGH, SEVERITY_WARNING, 0 },
	{ PROBLEM_GPU_LOST, SEVERITY_ERROR, IS_DAMAGE },
	{ PROBLEM_BASELINE_DIFFERS, SEVERITY_WARNING, 0 },

	{ PROBLEM_ECC_ROSE, SEVERITY_ERROR, IS_DAMAGE },
	{ PROBLEM_ECC_EARLIER, SEVERITY_ERROR, IS_DAMAGE },
	{ PROBLEM_ECC_DEFERRED, SEVERITY_WARNING, IS_DAMAGE },
	{ PROBLEM_ECC_CORRECTABLE_RATE, SEVERITY_WARNING, 0 },
	{ PROBLEM_ECC_UNREADABLE, SEVERITY_WARNING, 0 },
	{ PROBLEM_RAS_FATAL, SEVERITY_ERROR, IS_DAMAGE },
	{ PROBLEM_BAD_PAGES, SEVERITY_WARNING, 0 },
	{ PROBLEM_BAD_PAGES_LIMIT, SEVERITY_ERROR, 0 },
	{ PROBLEM_XGMI_LINK_DOWN, SEVERITY_ERROR, IS_DAMAGE },
	{ PROBLEM_TOO_HOT, SEVERITY_ERROR, 0 },
	{ PROBLEM_THERMAL_THROTTLING, SEVERITY_WARNING, 0 },
	{ PROBLEM_POWER_CAP_LOWERED, SEVERITY_WARNING, 0 },
	{ PROBLEM_PCIE_DEGRADED, SEVERITY_WARNING, 0 },
	{ PROBLEM_PCIE_ERRORS, SEVERITY_WARNING, 0 },
	{ PROBLEM_GPU_RESET, SEVERITY_WARNING, IS_DAMAGE },
	{ PROBLEM_GPU_UNRESPONSIVE, SEVERITY_ERROR, 0 },
	{ PROBLEM_GPU_NOT_READ, SEVERITY_WARNING, HIDES_VERDICT },
	{ PROBLEM_SENSOR_FAILED, SEVERITY_WARNING, 0 },

	{ PROBLEM_STATE_LOST, SEVERITY_WARNING, IS_DAMAGE | HIDES_VERDICT },
	{ PROBLEM_STATE_DAMAGED, SEVERITY_WARNING, IS_DAMAGE },
	{ PROBLEM_STATE_NOT_SAVED, SEVERITY_WARNING, 0 },
	{ PROBLEM_HISTORY_DAMAGED, SEVERITY_WARNING, 0 },
	{ PROBLEM_HISTORY_UNAVAILABLE, SEVERITY_WARNING, 0 },
	{ PROBLEM_CONFIG_INVALID, SEVERITY_WARNING, 0 },
	{ 0 },
};

const struct problem_kind *problem_kind_find(const char *code)
{
	for (const struct problem_kind *kind = problem_kinds; code && kind->code; kind++)
		if (!strcmp(kind->code, code))
			return kind;
	return NULL;
}

bool problem_has_trait(const char *code, enum problem_trait trait)
{
	const struct problem_kind *kind = problem_kind_find(code);

	return kind && kind->traits & trait;
}

json_t *problem_new(const char *code, const char *format, ...)
{
	const struct problem_kind *kind = problem_kind_find(code);
	json_t *problem = json_pack("{so}", "code", json_text(code));
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	problem_set_severity(problem, kind ? kind->severity : SEVERITY_WARNING);
	json_put(problem, "message", json_text(message));
	return problem;
}

void problem_set_severity(json_t *problem, enum severity severity)
{
	json_put(problem, "severity",
		 json_string(severity == SEVERITY_ERROR ? "error" : "warning"));
}

bool problem_is_error(const json_t *problem)
{
	return json_is(problem, "severity", "error");
}

void problems_add_for_card(json_t *problems, const char *pci_address, json_t *problem)
{
	json_put(problem, "pci_address", json_text(pci_address));
	json_array_append_new(problems, problem);
}

char *problem_identify(const json_t *problem)
{
	const json_t *cards = json_object_get(problem, "pci_addresses");
	const char *first = json_string_value(json_array_get(cards, 0));
	const char *code = json_get_text(problem, "code");
	struct buffer name = { 0 };

	buffer_printf(&name, "%s%s%s", code ? code : "", first ? " " : "", first ? first : "");
	return buffer_text(&name);
}

json_t *problems_find(const json_t *problems, const char *code)
{
	json_t *problem;
	size_t i;

	json_array_foreach(problems, i, problem)
		if (json_is(problem, "code", code))
			return problem;
	return NULL;
}

json_t *problems_find_trait(const json_t *problems, enum problem_trait trait)
{
	json_t *problem;
	size_t i;

	json_array_foreach(problems, i, problem)
		if (problem_has_trait(json_get_text(problem, "code"), trait))
			return problem;
	return NULL;
}

json_t *problems_find_error(const json_t *problems)
{
	json_t *problem;
	size_t i;

	json_array_foreach(problems, i, problem)
		if (problem_is_error(problem))
			return problem;
	return NULL;
}

json_t *problems_sort(const json_t *problems)
{
	json_t *sorted = json_array(), *problem;
	size_t i, errors = 0;

	json_array_foreach(problems, i, problem)
		json_array_insert(sorted, problem_is_error(problem) ? errors++ : i, problem);
	return sorted;
}
