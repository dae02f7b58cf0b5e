#include "proto/model/problem.h"

#include "proto/util/json.h"

#include <stdarg.h>
#include <stdio.h>

json_t *problem_new(const char *code, enum severity severity, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return json_pack("{ss ss so}", "code", code, "severity",
			 severity == SEVERITY_ERROR ? "error" : "warning", "message",
			 json_text(message));
}

void problems_add_for_card(json_t *problems, const char *pci_address, json_t *problem)
{
	json_put(problem, "pci_address", json_text(pci_address));
	json_array_append_new(problems, problem);
}

bool problem_is_error(const json_t *problem)
{
	return json_is(problem, "severity", "error");
}

bool problem_is_probe_failure(const char *code)
{
	static const char *const codes[] = {
		PROBLEM_NO_DRIVER,	   PROBLEM_KFD_MISSING,	       PROBLEM_KFD_PERMISSION,
		PROBLEM_RENDER_PERMISSION, PROBLEM_RUNTIME_NOT_FOUND,  PROBLEM_HSA_INIT_FAILED,
		PROBLEM_PROBE_TIMEOUT,	   PROBLEM_PROBE_CRASHED,      PROBLEM_PROBE_GARBLED,
		PROBLEM_PROBE_NOT_STARTED, PROBLEM_AGENT_QUERY_FAILED, PROBLEM_NO_GPU_VISIBLE,
	};

	array_foreach(failure, codes)
		if (code && !strcmp(code, *failure))
			return true;
	return false;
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
