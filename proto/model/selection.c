#include "proto/model/selection.h"

#include "proto/util/json.h"
#include "proto/util/text.h"
#include "proto/wire/params.h"

static void add_path(struct selection *selection, const struct field_path *path)
{
	uint32_t members = path->member ? 1U << (path->member - path->field->members) : 0;

	for (size_t i = 0; i < selection->count; i++) {
		struct selected *item = &selection->items[i];

		if (item->field == path->field) {
			item->members = item->members && members ? item->members | members : 0;
			return;
		}
	}
	selection->items[selection->count++] =
		(struct selected){ path->table, path->field, members };
}

static int add_names(const char *text, void *data, struct error *err)
{
	struct selection *selection = data;
	struct field_path path;
	const char *name;
	size_t len;

	while ((name = text_next_word(&text, TEXT_LIST_SEPARATORS, &len))) {
		int r = field_resolve_for_gpu(selection->extra, name, len, &path, err);

		if (r < 0)
			return r;
		add_path(selection, &path);
	}
	return 0;
}

int selection_parse(struct selection *selection, const struct field *extra, const json_t *params,
		    struct error *err)
{
	selection->given = params_get(params, "fields") != NULL;
	selection->count = 0;
	selection->extra = extra;
	return params_each_text(params, "fields", add_names, selection, err);
}

/* @value is an object, or a list of them. */
static json_t *select_members(const struct selected *selected, const json_t *value)
{
	const struct field *members = selected->field->members;
	json_t *chosen = json_is_array(value) ? json_array() : json_object(), *item;
	size_t i;

	json_array_foreach(value, i, item)
		json_array_append_new(chosen, select_members(selected, item));
	for (i = 0; json_is_object(value) && members[i].key; i++)
		if (selected->members & 1U << i)
			json_put(chosen, members[i].key,
				 json_incref(json_object_get(value, members[i].key)));
	return chosen;
}

json_t *selection_apply(const struct selection *selection, const struct gpu_values *gpu)
{
	json_t *chosen = json_object();

	for (size_t i = 0; i < selection->count; i++) {
		const struct selected *item = &selection->items[i];
		json_t *value = field_get(item->table, item->field, gpu);

		json_put(chosen, item->field->key,
			 value && item->members ? select_members(item, value) : json_incref(value));
	}
	return chosen;
}
