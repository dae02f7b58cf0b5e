#include "client/cli/filter.h"

#include "client/common/table.h"
#include "proto/model/where.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>

static int add_keys(struct filter *filter, const struct field *extra, const char *text,
		    struct error *err)
{
	struct field_path path;
	const char *name;
	size_t len;

	while ((name = text_next_word(&text, TEXT_LIST_SEPARATORS, &len))) {
		if (field_resolve_for_gpu(extra, name, len, &path, err) < 0)
			return -EINVAL;
		buffer_separate(&filter->keys, ",");
		buffer_puts(&filter->keys, path.field->key);
		if (path.member)
			buffer_printf(&filter->keys, ".%s", path.member->key);
	}
	return 0;
}

int filter_to_params(struct filter *filter, const struct field *extra, json_t **out,
		     struct error *err)
{
	struct where where;
	json_t *params = json_object();
	const json_t *item;
	size_t i;
	int r;

	json_put(params, "where", json_incref(filter->where));
	r = where_init(&where, extra, params, err);
	where_free(&where);
	json_array_foreach(filter->fields, i, item)
		r = r < 0 ? r : add_keys(filter, extra, json_string_value(item), err);
	if (r == 0 && filter->fields && !filter->keys.len)
		r = error_set(err, -EINVAL, "--fields names no field");
	if (r < 0) {
		json_decref(params);
		return r;
	}
	if (filter->fields)
		json_put(params, "fields", json_string(buffer_text(&filter->keys)));
	*out = params;
	return 0;
}

void filter_print_fields(struct filter *filter, const json_t *gpus, struct buffer *out)
{
	struct table *table = table_new();

	table_add_objects(table, gpus, buffer_text(&filter->keys));
	table_print(table, out);
}
