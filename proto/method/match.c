#include "proto/rocm/match.h"
#include "proto/method/method.h"
#include "proto/rocm/target-list.h"

#include "proto/util/json.h"

/* Sets the members that do not depend on which GPU of its kind this is. */
static enum verdict judge(const struct view *view, const struct view_gpu *gpu,
			  const struct buffer *list, json_t *members)
{
	const struct target *targets = (const struct target *)list->data;
	size_t count = list->len / sizeof(*targets);
	struct choice choice = match_choose(view, gpu, targets, count);
	struct buffer reason = { 0 };
	char id[TARGET_ID_MAX];

	json_put(members, "gpu_target_id", json_text(target_format(&gpu->target, id)));
	json_put(members, "verdict", json_string(verdict_name(choice.verdict)));
	if (choice.verdict != VERDICT_NO)
		json_put(members, "target_id",
			 json_text(target_format(&targets[choice.target], id)));
	json_put(members, "score", choice.score ? json_integer(choice.score) : NULL);
	match_explain(view, gpu, targets, count, choice, &reason);
	json_put(members, "reason", json_text(buffer_text(&reason)));
	buffer_free(&reason);
	return choice.verdict;
}

static json_t *make_result(const struct view *view, const struct buffer *targets)
{
	json_t *result = inventory_new_result(view->inventory);
	json_t *gpus = json_array(), *members = json_object();
	enum verdict worst = view->count ? VERDICT_YES : VERDICT_NO;

	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->count; gpu++) {
		json_t *entry = view_new_entry(view, gpu);

		if (gpu == view->gpus || !match_same_kind(gpu, gpu - 1)) {
			enum verdict verdict;

			json_object_clear(members);
			verdict = judge(view, gpu, targets, members);
			worst = verdict > worst ? verdict : worst;
		}
		json_object_update(entry, members);
		json_array_append_new(gpus, entry);
	}
	json_decref(members);
	json_put(result, "runtime", match_describe_runtime(view));
	json_put(result, "gpus", gpus);
	json_put(result, "reason", view->count ? NULL : json_text(view->why_empty.message));
	json_put(result, "verdict", json_string(verdict_name(worst)));
	return result;
}

int method_match(const struct call *call, json_t **result, struct error *err)
{
	struct buffer targets = { 0 };
	struct view view = { 0 };
	int r = target_list_parse(call->params, &targets, err);

	if (r == 0)
		r = view_init(&view, call->inventory, call->params, err);
	if (r == 0)
		*result = make_result(&view, &targets);
	view_free(&view);
	buffer_free(&targets);
	return r;
}
