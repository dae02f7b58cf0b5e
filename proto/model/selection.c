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

void selected_write(const struct selected *selected, const json_t *object, struct buffer *out)
{
	const struct field *members = selected->field->members;
	const json_t *value = json_object_get(object, selected->field->key), *item;
	size_t i;

	if (!value || !selected->members) {
		buffer_add_json_member(out, selected->field->key, value);
		return;
	}
	buffer_add_json_key(out, selected->field->key);
	buffer_putc(out, '[');
	json_array_foreach(value, i, item) {
		buffer_add_json_comma(out);
		buffer_putc(out, '{');
		for (size_t m = 0; members[m].key; m++)
			if (selected->members & 1U << m)
				buffer_add_json_member(out, members[m].key,
						       json_object_get(item, members[m].key));
		buffer_putc(out, '}');
	}
	buffer_putc(out, ']');
}
