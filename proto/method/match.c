#include "proto/rocm/match.h"
#include "proto/method/method.h"
#include "proto/rocm/cure.h"
#include "proto/rocm/target-list.h"
#include "proto/util/json.h"

static enum verdict judge(const struct view *view, const struct view_gpu *gpu, json_t *members,
			  void *data)
{
	const struct buffer *list = data;
	const struct target *targets = (const struct target *)list->data;
	size_t count = list->len / sizeof(*targets);
	struct choice choice = match_choose(view, gpu, targets, count);
	struct buffer reason = { 0 };
	char id[TARGET_ID_MAX];
	struct cures cures;

	match_explain(view, gpu, targets, count, choice, &reason);
	if (choice.verdict == VERDICT_NO) {
		cures_find(view, gpu, targets, count, &cures);
		cures_explain(&cures, &reason);
	} else {
		json_put(members, "target_id",
			 json_text(target_format(&targets[choice.target], id)));
		json_put(members, "score", choice.score ? json_integer(choice.score) : NULL);
	}
	json_put(members, "reason", json_text(buffer_text(&reason)));
	buffer_free(&reason);
	return choice.verdict;
}

int method_match(const struct call *call, json_t **result, struct error *err)
{
	struct buffer targets = { 0 };
	struct view view = { 0 };
	int r = target_list_parse(call->params, &targets, err);

	if (r == 0)
		r = view_init(&view, call->inventory, call->params, err);
	if (r == 0)
		r = view_require_runtime(&view, err);
	if (r == 0) {
		*result = inventory_new_result(call->inventory);
		view_judge(&view, judge, &targets, *result);
	}
	view_free(&view);
	buffer_free(&targets);
	return r;
}
