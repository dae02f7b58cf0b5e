#include "proto/util/json.h"

#include "proto/util/text.h"

#include <inttypes.h>
#include <stdlib.h>

json_t *json_textn(const char *bytes, size_t len)
{
	json_t *string = len && !memchr(bytes, '\0', len) ? json_stringn(bytes, len) : NULL;
	struct buffer clean = { 0 };

	if (string)
		return string;
	text_add_utf8(&clean, bytes, len);
	string = json_string_nocheck(buffer_text(&clean));
	buffer_free(&clean);
	return string;
}

json_t *json_text(const char *text)
{
	return json_textn(text, strlen(text));
}

json_t *json_big(uint64_t value)
{
	return json_sprintf("%" PRIu64, value);
}

void json_put(json_t *object, const char *key, json_t *value)
{
	if (value)
		json_object_set_new(object, key, value);
}

json_t *json_copy_members(json_t *into, const json_t *from, const char *const *keys)
{
	for (; *keys; keys++)
		json_put(into, *keys, json_incref(json_object_get(from, *keys)));
	return into;
}

const char *json_get_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

json_int_t json_get_int(const json_t *object, const char *key, json_int_t absent)
{
	const json_t *value = json_object_get(object, key);

	return json_is_integer(value) ? json_integer_value(value) : absent;
}

bool json_get_bool(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);

	return json_is_true(value);
}

bool json_is(const json_t *object, const char *key, const char *text)
{
	const char *value = json_get_text(object, key);

	return value && text && !strcmp(value, text);
}

bool json_has_text(const json_t *array, const char *text)
{
	const json_t *item;
	size_t i;

	json_array_foreach(array, i, item)
		if (json_is_string(item) && !strcmp(json_string_value(item), text))
			return true;
	return false;
}

static int on_dump(const char *bytes, size_t len, void *out)
{
	buffer_add(out, bytes, len);
	return 0;
}

static void add_with_jansson(struct buffer *out, const json_t *value)
{
	json_dump_callback(value, on_dump, out, JSON_ENCODE_ANY);
}

/* jansson writes 0.1 as 0.10000000000000001, so a short form is used if it reads back right. */
static void add_real(struct buffer *out, const json_t *real)
{
	double value = json_real_value(real);
	size_t start = out->len;

	if (value >= 0 && value < 1e15 && value == (double)(uint64_t)value) {
		buffer_add_uint(out, (uint64_t)value);
		buffer_puts(out, ".0");
		return;
	}
	buffer_printf(out, "%.15g", value);
	if (strtod(out->data + start, NULL) != value) {
		out->len = start;
		add_with_jansson(out, real);
	}
}

/* Adds the string if it needs no escapes. */
static bool add_plain_string(struct buffer *out, const char *bytes, size_t len)
{
	const unsigned char *s = (const unsigned char *)bytes;

	for (size_t i = 0; i < len; i++)
		if (s[i] < ' ' || s[i] >= 0x7f || s[i] == '"' || s[i] == '\\')
			return false;
	buffer_putc(out, '"');
	buffer_add(out, bytes, len);
	buffer_putc(out, '"');
	return true;
}

static void add_object(struct buffer *out, json_t *object)
{
	const char *key;
	json_t *value;

	buffer_putc(out, '{');
	json_object_foreach(object, key, value) {
		buffer_add_json_comma(out);
		buffer_add_json_string(out, key, strlen(key));
		buffer_putc(out, ':');
		buffer_add_json(out, value);
	}
	buffer_putc(out, '}');
}

static void add_array(struct buffer *out, const json_t *array)
{
	const json_t *item;
	size_t i;

	buffer_putc(out, '[');
	json_array_foreach(array, i, item) {
		buffer_add_json_comma(out);
		buffer_add_json(out, item);
	}
	buffer_putc(out, ']');
}

/* jansson's own dump spends most of its time looking for cycles, so it gets only the hard cases. */
void buffer_add_json(struct buffer *out, const json_t *value)
{
	if (json_is_object(value))
		add_object(out, (json_t *)value);
	else if (json_is_array(value))
		add_array(out, value);
	else if (json_is_real(value))
		add_real(out, value);
	else if (json_is_boolean(value))
		buffer_puts(out, json_is_true(value) ? "true" : "false");
	else if (json_is_integer(value) && json_integer_value(value) >= 0)
		buffer_add_uint(out, (uint64_t)json_integer_value(value));
	else if (!json_is_string(value) ||
		 !add_plain_string(out, json_string_value(value), json_string_length(value)))
		add_with_jansson(out, value);
}

void buffer_add_json_string(struct buffer *out, const char *bytes, size_t len)
{
	json_t *string;

	if (add_plain_string(out, bytes, len))
		return;
	string = json_textn(bytes, len);
	add_with_jansson(out, string);
	json_decref(string);
}

void buffer_add_json_member(struct buffer *out, const char *key, const json_t *value)
{
	if (!value)
		return;
	buffer_add_json_key(out, key);
	buffer_add_json(out, value);
}

void buffer_add_json_text_member(struct buffer *out, const char *key, const char *text)
{
	if (!text)
		return;
	buffer_add_json_key(out, key);
	buffer_add_json_string(out, text, strlen(text));
}

void buffer_add_json_uint_member(struct buffer *out, const char *key, uint64_t value)
{
	buffer_add_json_key(out, key);
	buffer_add_uint(out, value);
}

void buffer_add_json_ranges(struct buffer *out, const json_t *numbers)
{
	size_t count = json_array_size(numbers);

	for (size_t first = 0, last = 0; first < count; first = ++last) {
		uint64_t from = (uint64_t)json_integer_value(json_array_get(numbers, first)),
			 to = from;

		while (last + 1 < count &&
		       (uint64_t)json_integer_value(json_array_get(numbers, last + 1)) == to + 1)
			last++, to++;
		buffer_printf(out, "%s%" PRIu64, first ? "," : "", from);
		if (to != from)
			buffer_printf(out, "-%" PRIu64, to);
	}
}
