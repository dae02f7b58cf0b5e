#include "proto/base/json.h"

#include "proto/base/text.h"

#include <inttypes.h>

json_t *json_textn(const char *bytes, size_t len)
{
	struct buffer clean = { 0 };
	json_t *string;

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

void buffer_add_json(struct buffer *out, const json_t *value)
{
	/* jansson sets up a hash table for each dump, which is most of the cost of a number. */
	if (json_is_integer(value) && json_integer_value(value) >= 0)
		buffer_add_uint(out, (uint64_t)json_integer_value(value));
	else
		json_dump_callback(value, on_dump, out, JSON_COMPACT | JSON_ENCODE_ANY);
}

void buffer_add_json_string(struct buffer *out, const char *bytes, size_t len)
{
	const unsigned char *s = (const unsigned char *)bytes;
	size_t plain = 0;
	json_t *string;

	while (plain < len && s[plain] >= ' ' && s[plain] < 0x7f && s[plain] != '"' &&
	       s[plain] != '\\')
		plain++;
	if (plain == len) {
		buffer_putc(out, '"');
		buffer_add(out, bytes, len);
		buffer_putc(out, '"');
		return;
	}
	string = json_textn(bytes, len);
	buffer_add_json(out, string);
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
