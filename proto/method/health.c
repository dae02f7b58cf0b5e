#include "proto/method/method.h"
#include "proto/model/problem.h"
#include "proto/wire/params.h"
#include "proto/wire/protocol.h"

#include "proto/util/json.h"

#include <errno.h>

/* A physical GPU counts only if all its partitions are usable. */
static json_int_t count_usable(const struct inventory *inventory)
{
	bool flawed[GPUS_MAX] = { 0 };
	json_int_t count = 0;

	for (size_t i = 0; i < inventory->gpu_count; i++)
		flawed[inventory->gpus[i].physical] |= !inventory->gpus[i].usable;
	for (size_t i = 0; i < inventory->gpu_count; i++)
		count += inventory->gpus[i].physical == i && !flawed[i];
	return count;
}

/* Appends the errors or the warnings, and returns how many. */
static size_t append_problems(json_t *into, const json_t *problems, bool errors)
{
	size_t i, before = json_array_size(into);
	json_t *problem;

	json_array_foreach(problems, i, problem)
		if (problem_is_error(problem) == errors)
			json_array_append(into, problem);
	return json_array_size(into) - before;
}

int method_health(const struct call *call, json_t **result, struct error *err)
{
	const struct inventory *inventory = call->inventory;
	json_int_t expect = 0, usable = count_usable(inventory);
	bool pending = inventory_is_pending(inventory);
	json_t *problems, *sorted;
	size_t errors;

	if (params_get_count(call->params, "expect", &expect, err) < 0)
		return -EINVAL;
	problems = json_array();
	json_array_extend(problems, (json_t *)inventory->problems);
	json_array_extend(problems, call->live ? (json_t *)call->live->problems : NULL);
	if (usable < expect && !pending)
		json_array_append_new(problems,
				      problem_new(PROBLEM_TOO_FEW_GPUS,
						  "%lld of %lld expected GPUs are usable; see "
						  "'gpuinfo-cli query' and dmesg",
						  usable, expect));
	sorted = json_array();
	errors = append_problems(sorted, problems, true);
	append_problems(sorted, problems, false);
	*result = inventory_new_result(inventory);
	json_put(*result, "usable_physical_gpus", json_integer(usable));
	json_put(*result, "problems", sorted);
	json_put(*result, "healthy", pending ? NULL : json_boolean(!errors));
	json_decref(problems);
	return 0;
}
