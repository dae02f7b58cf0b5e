#include "client/common/value.h"

#include "proto/util/json.h"

static void add_single(struct buffer *out, const json_t *value)
{
	if (json_is_string(value))
		buffer_puts(out, json_string_value(value));
	else if (value)
		buffer_add_json(out, value);
}

void value_add_plain(struct buffer *out, const json_t *value)
{
	const json_t *item = json_array_get(value, 0);
	size_t i;

	if (!json_is_array(value) || json_is_object(item)) {
		add_single(out, value);
		return;
	}
	json_array_foreach(value, i, item) {
		buffer_puts(out, i ? "," : "");
		add_single(out, item);
	}
}

void value_add_at(struct buffer *out, const json_t *object, const char *key, size_t len)
{
	const char *dot = memchr(key, '.', len);
	size_t parent_len = dot ? (size_t)(dot - key) : len, i;
	const json_t *parent = json_object_getn(object, key, parent_len), *item;

	if (!dot) {
		value_add_plain(out, parent);
		return;
	}
	if (json_is_object(parent))
		value_add_at(out, parent, dot + 1, len - parent_len - 1);
	/* An element that lacks the member keeps its place, so that two such lists line up. */
	json_array_foreach(parent, i, item) {
		buffer_puts(out, i ? "," : "");
		value_add_at(out, item, dot + 1, len - parent_len - 1);
	}
}

void value_add_amount(struct buffer *out, const json_t *number, double unit, const char *format)
{
	if (json_is_number(number))
		buffer_printf(out, format, json_number_value(number) / unit);
}

void value_add_bytes(struct buffer *out, const json_t *number)
{
	if (json_number_value(number) < 1 << 30)
		value_add_amount(out, number, 1 << 20, "%.0f MiB");
	else
		value_add_amount(out, number, 1 << 30, "%.1f GiB");
}
