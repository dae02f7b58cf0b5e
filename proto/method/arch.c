#include "proto/method/method.h"
#include "proto/model/inventory-text.h"
#include "proto/rocm/view.h"
#include "proto/wire/params.h"

#include "proto/util/json.h"

#include <errno.h>

static bool is_repeat(const struct view *view, const struct view_gpu *gpu, const char *unique)
{
	bool by_name = unique && !strcmp(unique, "name");

	for (const struct view_gpu *earlier = view->gpus; unique && earlier < gpu; earlier++)
		if (by_name ? !strcmp(earlier->target.processor, gpu->target.processor)
			    : target_equal(&earlier->target, &gpu->target))
			return true;
	return false;
}

static void write_result(const struct view *view, const char *unique, struct buffer *out)
{
	char id[TARGET_ID_MAX];

	inventory_write_head(view->inventory, out);
	if (!view->count)
		buffer_add_json_text_member(out, "reason", view->why_empty.message);
	buffer_puts(out, ",\"gpus\":[");
	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->count; gpu++) {
		if (is_repeat(view, gpu, unique))
			continue;
		buffer_add_json_comma(out);
		buffer_putc(out, '{');
		view_write_indices(view, gpu, out);
		buffer_add_json_text_member(out, "name", gpu->target.processor);
		buffer_add_json_text_member(out, "target_id", target_format(&gpu->target, id));
		buffer_putc(out, '}');
	}
	buffer_puts(out, "]}");
}

int method_arch(const struct call *call, struct buffer *out, struct error *err)
{
	struct view view = { 0 };
	const char *unique = NULL;
	int r = params_get_text(call->params, "unique", &unique, err);

	if (unique && strcmp(unique, "name") != 0 && strcmp(unique, "target_id") != 0)
		r = error_set(err, -EINVAL, "'unique' is name or target_id");
	if (r == 0)
		r = view_init(&view, call->inventory, call->params, err);
	if (r == 0)
		write_result(&view, unique, out);
	view_free(&view);
	return r;
}
