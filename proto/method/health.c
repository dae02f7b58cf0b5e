#include "proto/method/method.h"
#include "proto/model/problem.h"
#include "proto/model/verdict.h"
#include "proto/util/json.h"
#include "proto/wire/params.h"

#include <errno.h>

static json_t *list_problems(const struct inventory *inventory, json_int_t expect)
{
	json_t *problems = json_array(), *sorted;

	json_array_extend(problems, (json_t *)inventory->problems);
	if (!json_is(problems_find(problems, PROBLEM_TOO_FEW_GPUS), "severity", "error"))
		json_array_append_new(problems, verdict_check_count(inventory, problems, expect));
	sorted = problems_sort(problems);
	json_decref(problems);
	return sorted;
}

static json_t *explain_unknown(const json_t *problems)
{
	json_t *message = json_object_get(problems_find_trait(problems, HIDES_VERDICT), "message");

	return message ? json_incref(message)
		       : json_string(
				 "the inventory holds no verdict; that takes a gpuinfod that keeps "
				 "running, to follow the sensors and remember past errors");
}

/* Only the daemon can call a node healthy, since only it has seen the sensors and the past. */
int method_health(const struct call *call, json_t **result, struct error *err)
{
	const struct inventory *inventory = call->inventory;
	json_t *problems, *healthy;
	json_int_t expect = 0;

	if (params_get_count(call->params, "expect", &expect, err) < 0)
		return -EINVAL;
	problems = list_problems(inventory, expect);
	healthy = verdict_from_problems(problems);
	if (json_is_true(healthy))
		healthy = json_object_get(inventory->json, "healthy");
	*result = inventory_new_result(inventory);
	json_put(*result, "usable_physical_gpus", json_integer(verdict_count_usable(inventory)));
	json_put(*result, "problems", problems);
	json_put(*result, "healthy", healthy);
	json_put(*result, "reason", healthy ? NULL : explain_unknown(problems));
	return 0;
}
