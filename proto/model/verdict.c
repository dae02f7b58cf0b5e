#include "proto/model/verdict.h"

#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

json_t *verdict_from_problems(const json_t *problems)
{
	if (problems_find_error(problems))
		return json_false();
	return problems_find_trait(problems, HIDES_VERDICT) ? NULL : json_true();
}

static json_int_t count_physical(const struct inventory *inventory, bool with_pending)
{
	bool flawed[GPUS_MAX] = { 0 };
	json_int_t count = 0;

	for (const struct gpu *gpu = inventory->gpus; gpu < inventory->gpus + inventory->gpu_count;
	     gpu++)
		flawed[gpu->physical] |=
			!gpu->usable && !(with_pending && json_is(gpu->json, "unusable_reason",
								  PROBLEM_PROBE_PENDING));
	for (size_t i = 0; i < inventory->gpu_count; i++)
		count += inventory->gpus[i].physical == i && !flawed[i];
	return count;
}

json_int_t verdict_count_usable(const struct inventory *inventory)
{
	return count_physical(inventory, false);
}

json_t *verdict_check_count(const struct inventory *inventory, const json_t *problems,
			    json_int_t expect)
{
	const json_t *pending = problems_find(problems, PROBLEM_PROBE_PENDING);
	size_t awaited = json_array_size(json_object_get(pending, "pci_addresses"));

	if (!expect || count_physical(inventory, true) + (json_int_t)awaited >= expect)
		return NULL;
	return problem_new(
		PROBLEM_TOO_FEW_GPUS,
		"%lld of %lld expected GPUs are usable; see 'gpuinfo-cli query' and dmesg",
		verdict_count_usable(inventory), expect);
}
