#include "proto/method/method.h"

#include "proto/rocm/job.h"
#include "proto/wire/params.h"

#include <string.h>

const struct method methods[] = {
	{ "query", "where fields include", method_query, false },
	{ "topology", "", method_topology, false },
	{ "arch", "unique " JOB_PARAMS, method_arch, false },
	{ "match", "targets " JOB_PARAMS, method_match, false },
	{ "pick", "count where exclude " JOB_PARAMS, method_pick, false },
	{ "status", "where fields max_age_ms", method_status, true },
	{ "health", "expect max_age_ms", method_health, true },
	{ 0 },
};

const struct method *method_find(const char *name)
{
	for (const struct method *method = methods; method->name; method++)
		if (!strcmp(method->name, name))
			return method;
	return NULL;
}

int method_run(const struct method *method, const struct call *call, json_t **result,
	       struct error *err)
{
	int r = params_check_names(call->params, method->params, err);

	return r < 0 ? r : method->run(call, result, err);
}
