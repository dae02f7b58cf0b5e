#include "proto/inventory-text.h"
#include "proto/method.h"
#include "proto/view.h"

#include "proto/base/json.h"

static void write_result(const struct view *view, struct buffer *out)
{
	char id[TARGET_ID_MAX];

	inventory_write_head(view->inventory, out);
	if (!view->count)
		buffer_add_json_text_member(out, "reason", view->why_empty.message);
	buffer_puts(out, ",\"gpus\":[");
	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->count; gpu++) {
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
	struct view view;
	int r = view_init(&view, call->inventory, call->params, err);

	if (r == 0)
		write_result(&view, out);
	view_free(&view);
	return r;
}
