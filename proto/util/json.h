/* Short forms for the jansson calls that we make everywhere, and JSON written to a buffer. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>
#include <stdbool.h>

/* A string from bytes that may not be UTF-8, for which json_string() would return NULL. */
json_t *json_textn(const char *bytes, size_t len);
json_t *json_text(const char *text);

/* A number that can pass 2^53, which many JSON readers would round: it goes as a string. */
json_t *json_big(uint64_t value);

/* Sets @key and takes @value's reference. A NULL @value, being unknown, leaves it absent. */
void json_put(json_t *object, const char *key, json_t *value);

/* Gives @into those members of @from that @keys, which ends with NULL, names. Returns @into. */
json_t *json_copy_members(json_t *into, const json_t *from, const char *const *keys);

/* These take a NULL @object, and give NULL, @absent or false for a member of another type. */
const char *json_get_text(const json_t *object, const char *key);
json_int_t json_get_int(const json_t *object, const char *key, json_int_t absent);
bool json_get_bool(const json_t *object, const char *key);

/* Whether the member @key is the string @text. */
bool json_is(const json_t *object, const char *key, const char *text);

/* Whether @array holds the string @text. */
bool json_has_text(const json_t *array, const char *text);

void buffer_add_json(struct buffer *out, const json_t *value);

/* Adds @len bytes as a quoted JSON string, in which what is not UTF-8 becomes U+FFFD. */
void buffer_add_json_string(struct buffer *out, const char *bytes, size_t len);

/* Adds the comma that goes before an element or member, unless it is the first. */
static inline void buffer_add_json_comma(struct buffer *out)
{
	if (out->len && out->data[out->len - 1] != '{' && out->data[out->len - 1] != '[')
		buffer_putc(out, ',');
}

/* Adds a comma if needed and "@key":, where @key needs no escapes. */
static inline void buffer_add_json_key(struct buffer *out, const char *key)
{
	buffer_add_json_comma(out);
	buffer_putc(out, '"');
	buffer_puts(out, key);
	buffer_puts(out, "\":");
}

/* Adds a whole member, or nothing if the value is NULL. */
void buffer_add_json_member(struct buffer *out, const char *key, const json_t *value);
void buffer_add_json_text_member(struct buffer *out, const char *key, const char *text);
void buffer_add_json_uint_member(struct buffer *out, const char *key, uint64_t value);

/* Adds an array of integers as people read it: 0-3,6. */
void buffer_add_json_ranges(struct buffer *out, const json_t *numbers);
