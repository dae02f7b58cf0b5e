#include "proto/method/method.h"
#include "proto/rocm/view.h"
#include "proto/util/json.h"
#include "proto/wire/params.h"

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

static json_t *make_result(const struct view *view, const char *unique)
{
	json_t *result = inventory_new_result(view->inventory), *gpus = json_array();
	char id[TARGET_ID_MAX];

	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->visible_count;
	     gpu++) {
		json_t *entry;

		if (is_repeat(view, gpu, unique))
			continue;
		entry = view_new_entry(view, gpu);
		json_put(entry, "name", json_text(gpu->target.processor));
		json_put(entry, "target_id", json_text(target_format(&gpu->target, id)));
		json_array_append_new(gpus, entry);
	}
	json_put(result, "reason", view->visible_count ? NULL : json_text(view->why_empty.message));
	json_put(result, "gpus", gpus);
	return result;
}

int method_arch(const struct call *call, json_t **result, struct error *err)
{
	struct view view = { 0 };
	const char *unique = NULL;
	int r = params_get_text(call->params, "unique", &unique, err);

	if (unique && strcmp(unique, "name") != 0 && strcmp(unique, "target_id") != 0)
		r = error_set(err, -EINVAL, "'unique' is name or target_id");
	if (r == 0)
		r = view_init(&view, call->inventory, call->params, err);
	if (r == 0)
		*result = make_result(&view, unique);
	view_free(&view);
	return r;
}
