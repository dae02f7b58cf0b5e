#include "proto/rocm/match.h"
#include "proto/method/method.h"
#include "proto/model/inventory-text.h"
#include "proto/rocm/target-list.h"

#include "proto/util/json.h"

/* Writes the members that do not depend on which GPU of its kind this is. */
static enum verdict judge(const struct view *view, const struct view_gpu *gpu,
			  const struct buffer *list, struct buffer *out)
{
	const struct target *targets = (const struct target *)list->data;
	size_t count = list->len / sizeof(*targets);
	struct choice choice = match_choose(view, gpu, targets, count);
	struct buffer reason = { 0 };
	char id[TARGET_ID_MAX];

	out->len = 0;
	buffer_add_json_text_member(out, "gpu_target_id", target_format(&gpu->target, id));
	buffer_add_json_text_member(out, "verdict", verdict_name(choice.verdict));
	if (choice.verdict != VERDICT_NO)
		buffer_add_json_text_member(out, "target_id",
					    target_format(&targets[choice.target], id));
	if (choice.score)
		buffer_add_json_uint_member(out, "score", choice.score);
	match_explain(view, gpu, targets, count, choice, &reason);
	buffer_add_json_text_member(out, "reason", buffer_text(&reason));
	buffer_free(&reason);
	return choice.verdict;
}

static void write_result(const struct view *view, const struct buffer *targets, struct buffer *out)
{
	enum verdict worst = view->count ? VERDICT_YES : VERDICT_NO;
	struct buffer members = { 0 };

	inventory_write_head(view->inventory, out);
	match_write_runtime(view, out);
	buffer_puts(out, ",\"gpus\":[");
	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->count; gpu++) {
		if (gpu == view->gpus || !match_same_kind(gpu, gpu - 1)) {
			enum verdict verdict = judge(view, gpu, targets, &members);

			worst = verdict > worst ? verdict : worst;
		}
		buffer_add_json_comma(out);
		buffer_putc(out, '{');
		view_write_indices(view, gpu, out);
		buffer_putc(out, ',');
		buffer_add(out, members.data, members.len);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
	if (!view->count)
		buffer_add_json_text_member(out, "reason", view->why_empty.message);
	buffer_add_json_text_member(out, "verdict", verdict_name(worst));
	buffer_putc(out, '}');
	buffer_free(&members);
}

int method_match(const struct call *call, struct buffer *out, struct error *err)
{
	struct buffer targets = { 0 };
	struct view view = { 0 };
	int r = target_list_parse(call->params, &targets, err);

	if (r == 0)
		r = view_init(&view, call->inventory, call->params, err);
	if (r == 0)
		write_result(&view, &targets, out);
	view_free(&view);
	buffer_free(&targets);
	return r;
}
