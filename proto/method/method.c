#include "proto/method/method.h"

#include "proto/rocm/job.h"
#include "proto/wire/params.h"

#include <errno.h>
#include <string.h>

int live_require(const struct live *live, struct error *err)
{
	return live ? 0 : error_set(err, -ENODATA, "a saved inventory has no live readings");
}

static unsigned int needs_readings(const json_t *params UNUSED)
{
	return NEEDS_READINGS;
}

const struct method methods[] = {
	{ "query", "where fields include", method_query, NULL },
	{ "topology", "", method_topology, NULL },
	{ "arch", "unique " JOB_PARAMS, method_arch, NULL },
	{ "match", "targets " JOB_PARAMS, method_match, NULL },
	{ "pick", "count where exclude free max_age_ms " JOB_PARAMS, method_pick,
	  method_pick_needs },
	{ "status", "where fields max_age_ms caller", method_status, needs_readings },
	{ "health", "expect max_age_ms", method_health, needs_readings },
	{ 0 },
};

const struct method *method_find(const char *name)
{
	for (const struct method *method = methods; method->name; method++)
		if (!strcmp(method->name, name))
			return method;
	return NULL;
}

unsigned int method_needs(const struct method *method, const json_t *params)
{
	return method->needs ? method->needs(params) : 0;
}

int method_run(const struct method *method, const struct call *call, json_t **result,
	       struct error *err)
{
	int r = params_check_names(call->params, method->params, err);

	return r < 0 ? r : method->run(call, result, err);
}
