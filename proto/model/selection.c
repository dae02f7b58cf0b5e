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
		int r = field_resolve(gpu_fields, selection->extra, name, len, &path, err);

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

static json_t *select_members(const struct selected *selected, const json_t *list)
{
	const struct field *members = selected->field->members;
	json_t *chosen = json_array(), *item;
	size_t i;

	json_array_foreach(list, i, item) {
		json_t *part = json_object();

		for (size_t m = 0; members[m].key; m++)
			if (selected->members & 1U << m)
				json_put(part, members[m].key,
					 json_incref(json_object_get(item, members[m].key)));
		json_array_append_new(chosen, part);
	}
	return chosen;
}

json_t *selection_apply(const struct selection *selection, const json_t *gpu, const json_t *extra)
{
	json_t *chosen = json_object();

	for (size_t i = 0; i < selection->count; i++) {
		const struct selected *item = &selection->items[i];
		json_t *value =
			json_object_get(item->table == gpu_fields ? gpu : extra, item->field->key);

		json_put(chosen, item->field->key,
			 value && item->members ? select_members(item, value) : json_incref(value));
	}
	return chosen;
}
