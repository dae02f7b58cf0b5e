#include "daemon/health/baseline.h"

#include "proto/model/compare.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>

/* The message names this many fields, and counts the rest. */
#define FIELDS_NAMED 6

struct baseline_check {
	/* What was last compared. While these are held, nothing new can have their addresses. */
	struct inventory *baseline, *inventory;
	json_t *problem;
};

/* NULL if a difference is the whole node's. */
static json_t *list_gpus(const json_t *differences, const struct inventory *inventory)
{
	json_t *gpus = json_array(), *difference, *outlier, *index;
	bool *differs = xcalloc(inventory->gpu_count, sizeof(bool)), whole_node = false;
	size_t i, j, k;

	json_array_foreach(differences, i, difference) {
		json_array_foreach(json_object_get(difference, "outliers"), j, outlier) {
			whole_node |= !json_object_get(outlier, "gpus");
			json_array_foreach(json_object_get(outlier, "gpus"), k, index)
				differs[json_integer_value(index)] = true;
		}
	}
	for (i = 0; !whole_node && i < inventory->gpu_count; i++)
		if (differs[i])
			json_array_append_new(gpus, json_integer((json_int_t)i));
	free(differs);
	return field_from_list(gpus);
}

static void name_fields(struct buffer *out, const json_t *differences)
{
	const char *previous = "";
	const json_t *difference;
	size_t i, count = 0;

	json_array_foreach(differences, i, difference) {
		const char *field = json_get_text(difference, "field");

		if (strcmp(field, previous) != 0 && count++ < FIELDS_NAMED) {
			buffer_separate(out, ", ");
			buffer_puts(out, field);
		}
		previous = field;
	}
	if (count > FIELDS_NAMED)
		buffer_printf(out, " and %zu more", count - FIELDS_NAMED);
}

static json_t *compare(const struct config *config, const struct inventory *inventory)
{
	/* Whatever these two would show is already a problem of its own. */
	json_t *ignored = json_pack("[ss]", "problems", "usable"), *problem = NULL;
	struct comparison *comparison;
	struct buffer fields = { 0 };
	json_t *result, *differences;

	json_array_extend(ignored, config->baseline_ignored);
	comparison = comparison_new(config->baseline, ignored);
	comparison_add(comparison, inventory);
	result = comparison_finish(comparison);
	differences = json_object_get(result, "differences");
	name_fields(&fields, differences);
	if (fields.len) {
		problem = problem_new(PROBLEM_BASELINE_DIFFERS,
				      "the node differs from its baseline in %s; see 'gpuinfo-cli "
				      "diff --baseline %s'",
				      buffer_text(&fields), config->baseline_path);
		json_put(problem, "gpus", list_gpus(differences, inventory));
	}
	buffer_free(&fields);
	json_decref(result);
	comparison_free(comparison);
	json_decref(ignored);
	return problem;
}

static void forget(struct baseline_check *check)
{
	inventory_unref(check->baseline);
	inventory_unref(check->inventory);
	json_decref(check->problem);
	*check = (struct baseline_check){ 0 };
}

struct baseline_check *baseline_check_new(void)
{
	return xcalloc(1, sizeof(struct baseline_check));
}

void baseline_check_free(struct baseline_check *check)
{
	forget(check);
	free(check);
}

json_t *baseline_check_run(struct baseline_check *check, const struct config *config,
			   struct inventory *inventory)
{
	if (check->baseline == config->baseline && check->inventory == inventory)
		return check->problem;
	forget(check);
	if (config->baseline)
		*check = (struct baseline_check){ inventory_ref(config->baseline),
						  inventory_ref(inventory),
						  compare(config, inventory) };
	return check->problem;
}
