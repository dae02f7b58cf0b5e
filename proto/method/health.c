#include "proto/method/method.h"
#include "proto/model/inventory-text.h"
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

/* Adds the errors or the warnings, and returns how many. */
static size_t write_problems(const json_t *problems, bool errors, struct buffer *out)
{
	const json_t *problem;
	size_t i, count = 0;

	json_array_foreach(problems, i, problem) {
		if (problem_is_error(problem) != errors)
			continue;
		buffer_add_json_comma(out);
		buffer_add_json(out, problem);
		count++;
	}
	return count;
}

int method_health(const struct call *call, struct buffer *out, struct error *err)
{
	const struct inventory *inventory = call->inventory;
	json_int_t expect = 0, usable = count_usable(inventory);
	bool pending = inventory_is_pending(inventory);
	json_t *problems;
	size_t errors;

	if (params_get_count(call->params, "expect", &expect, err) < 0)
		return -EINVAL;
	problems = json_array();
	json_array_extend(problems, (json_t *)inventory->problems);
	json_array_extend(problems, call->live ? (json_t *)call->live->problems : NULL);
	if (usable < expect && !pending)
		json_array_append_new(problems,
				      problem_new(PROBLEM_TOO_FEW_GPUS, SEVERITY_ERROR,
						  "%lld of %lld expected GPUs are usable; see "
						  "'gpuinfo-cli query' and dmesg",
						  usable, expect));
	inventory_write_head(inventory, out);
	buffer_add_json_uint_member(out, "usable_physical_gpus", (uint64_t)usable);
	buffer_puts(out, ",\"problems\":[");
	errors = write_problems(problems, true, out);
	write_problems(problems, false, out);
	buffer_putc(out, ']');
	if (!pending)
		buffer_add_json_member(out, "healthy", json_boolean(!errors));
	buffer_putc(out, '}');
	json_decref(problems);
	return 0;
}
