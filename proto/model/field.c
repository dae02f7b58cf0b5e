#include "proto/model/field.h"

#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdio.h>

const struct field *field_find(const struct field *table, const char *key, size_t len)
{
	for (; len && table && table->key; table++)
		if (*table->key == (*key | 0x20) && !strncasecmp(table->key, key, len) &&
		    !table->key[len])
			return table;
	return NULL;
}

static void offer_fields(struct suggestion *suggestion, const struct field *table)
{
	for (; table && table->key; table++)
		suggestion_offer(suggestion, table->key);
}

static int unknown_field(const struct field *table, const struct field *second, const char *name,
			 size_t len, struct error *err)
{
	char typed[64];
	struct suggestion suggestion = { .typed = typed };

	snprintf(typed, sizeof(typed), "%.*s", (int)len, name);
	for (const struct field *field = table; field && field->key; field++)
		if (field_find(field->members, name, len))
			return error_set(err, -EINVAL, "unknown field '%s' (did you mean '%s.%s'?)",
					 typed, field->key, typed);
	offer_fields(&suggestion, table);
	offer_fields(&suggestion, second);
	return error_set(err, -EINVAL, "unknown field '%s'%s; 'gpuinfo-cli fields' lists them",
			 typed, suggestion_hint(&suggestion));
}

int field_resolve(const struct field *table, const struct field *second, const char *name,
		  size_t len, struct field_path *out, struct error *err)
{
	const char *dot = memchr(name, '.', len);
	size_t first = dot ? (size_t)(dot - name) : len;
	struct field_path path = { table, field_find(table, name, first), NULL };

	if (!path.field)
		path = (struct field_path){ second, field_find(second, name, first), NULL };
	if (!path.field)
		return unknown_field(table, second, name, first, err);
	if (dot && !path.field->members)
		return error_set(err, -EINVAL, "'%s' has no members to pick with a dot",
				 path.field->key);
	if (dot) {
		path.member = field_find(path.field->members, dot + 1, len - first - 1);
		if (!path.member) {
			unknown_field(path.field->members, NULL, dot + 1, len - first - 1, err);
			return error_set(err, -EINVAL, "in %s: %s", path.field->key, err->message);
		}
	}
	*out = path;
	return 0;
}

int field_resolve_for_gpu(const struct field *extra, const char *name, size_t len,
			  struct field_path *out, struct error *err)
{
	const char *dot = memchr(name, '.', len);
	const struct field *of_node =
		field_find(inventory_fields, name, dot ? (size_t)(dot - name) : len);

	if (!of_node)
		return field_resolve(gpu_fields, extra, name, len, out, err);
	if (text_has_word("gpus links filtered", " ", of_node->key))
		return error_set(err, -EINVAL,
				 "'%s' is about the list of GPUs, and has no value for one of them",
				 of_node->key);
	return field_resolve(inventory_fields, NULL, name, len, out, err);
}

json_t *field_get(const struct field *table, const struct field *field,
		  const struct gpu_values *values)
{
	if (table == inventory_fields)
		return json_object_get(values->node, field->key);
	return json_object_get(table == gpu_fields ? values->gpu : values->extra, field->key);
}

bool field_needs_runtime(const struct field *table, const struct field *field)
{
	if (table == status_fields)
		return false;
	if (table == inventory_fields)
		return !text_has_word("hostname driver", " ", field->key);
	return field->flags & RUNTIME_WINS || (field->hsa.form && !field->kfd) ||
	       text_has_word("usable unusable_reason integrated", " ", field->key);
}

json_t *field_from_uint(const struct field *field, uint64_t value)
{
	if (!value && field->flags & ZERO_IS_UNKNOWN)
		return NULL;
	if (field->type == TYPE_BIG)
		return json_big(value);
	return value <= INT64_MAX ? json_integer((json_int_t)value) : NULL;
}

json_t *field_from_list(json_t *list)
{
	if (json_array_size(list))
		return list;
	json_decref(list);
	return NULL;
}

const char *field_type_name(const struct field *field)
{
	static const char *const names[][2] = {
		[TYPE_TEXT] = { "text", "text[]" }, [TYPE_UINT] = { "uint", "uint[]" },
		[TYPE_REAL] = { "real", "real[]" }, [TYPE_BIG] = { "bigint", "bigint[]" },
		[TYPE_BOOL] = { "bool", "bool[]" }, [TYPE_OBJECT] = { "object", "object[]" },
	};

	return names[field->type][field->flags & IS_LIST];
}

json_t *fields_in_order(const struct field *table, const json_t *object)
{
	json_t *ordered = json_object();

	for (; table->key; table++)
		json_put(ordered, table->key, json_incref(json_object_get(object, table->key)));
	return ordered;
}

static bool has_type(enum field_type type, const json_t *value)
{
	uint64_t number;

	switch (type) {
	case TYPE_TEXT:
		return json_is_string(value);
	case TYPE_UINT:
		return json_is_integer(value) && json_integer_value(value) >= 0;
	case TYPE_REAL:
		return json_is_number(value);
	case TYPE_BIG:
		return json_is_string(value) && text_to_u64(json_string_value(value), 10, &number);
	case TYPE_BOOL:
		return json_is_boolean(value);
	default:
		return json_is_object(value);
	}
}

static int validate_one(const struct field *field, json_t *value, struct error *err)
{
	if (!has_type(field->type, value))
		return error_set(err, -EBADMSG, " is not of type %s", field_type_name(field));
	if (field->members && fields_validate(field->members, value, err) < 0)
		return error_set(err, -EBADMSG, ".%s", err->message);
	return 0;
}

static int validate_member(const struct field *field, json_t *value, struct error *err)
{
	json_t *item;
	size_t i;

	if (!(field->flags & IS_LIST))
		return validate_one(field, value, err);
	if (!json_is_array(value))
		return error_set(err, -EBADMSG, " is not a list");
	json_array_foreach(value, i, item)
		if (validate_one(field, item, err) < 0)
			return error_set(err, -EBADMSG, "[%zu]%s", i, err->message);
	return 0;
}

int fields_validate(const struct field *table, json_t *object, struct error *err)
{
	for (const struct field *field = table; field->key; field++) {
		json_t *value = json_object_get(object, field->key);

		if (value && validate_member(field, value, err) < 0)
			return error_set(err, -EBADMSG, "%s%s", field->key, err->message);
	}
	return 0;
}
