#include "client/common/host-groups.h"

#include "client/common/string-set.h"
#include "proto/util/alloc.h"
#include "proto/util/json-tree.h"
#include "proto/util/json.h"

#include <stdlib.h>

/* Shorter pieces leave less text that differs, and need more numbers to list them. */
#define COMMAS_IN_PIECE 8

/*
 * An answer is stored as its members in compact JSON, each after a comma. That text is cut into
 * pieces and each different piece is kept once, because thousands of hosts may have long answers
 * that differ in little but their UUIDs.
 */
struct host_groups {
	struct string_set pieces;
	struct string_set answers; /* each is the numbers of its pieces, as uint32_t */
	json_t *hostnames;	   /* an array of them for each answer */
};

struct host_groups *host_groups_new(void)
{
	struct host_groups *groups = xcalloc(1, sizeof(*groups));

	groups->hostnames = json_array();
	return groups;
}

void host_groups_free(struct host_groups *groups)
{
	if (!groups)
		return;
	string_set_free(&groups->pieces);
	string_set_free(&groups->answers);
	json_decref(groups->hostnames);
	free(groups);
}

size_t host_groups_count(const struct host_groups *groups)
{
	return string_set_count(&groups->answers);
}

static void add_members(struct buffer *out, const json_t *answer)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)answer, key, value) {
		if (!strcmp(key, "hostnames"))
			continue;
		buffer_putc(out, ',');
		buffer_add_json_string(out, key, strlen(key));
		buffer_putc(out, ':');
		buffer_add_json(out, value);
	}
}

static void add_piece_numbers(struct buffer *out, struct string_set *pieces, const char *text)
{
	while (*text) {
		const char *end = text;
		size_t number;

		for (int commas = 0; *end && commas < COMMAS_IN_PIECE; commas++)
			end = strchrnul(end + 1, ',');
		string_set_add(pieces, text, (size_t)(end - text), &number);
		buffer_add(out, &(uint32_t){ (uint32_t)number }, sizeof(uint32_t));
		text = end;
	}
}

size_t host_groups_add(struct host_groups *groups, const char *hostname, const json_t *answer)
{
	struct buffer text = { 0 }, numbers = { 0 };
	size_t position;

	add_members(&text, answer);
	add_piece_numbers(&numbers, &groups->pieces, buffer_text(&text));
	if (string_set_add(&groups->answers, buffer_text(&numbers), numbers.len, &position))
		json_array_append_new(groups->hostnames, json_array());
	host_groups_join(groups, hostname, position);
	buffer_free(&text);
	buffer_free(&numbers);
	return position;
}

void host_groups_join(struct host_groups *groups, const char *hostname, size_t position)
{
	json_array_append_new(json_array_get(groups->hostnames, position), json_text(hostname));
}

void host_groups_write_json(const struct host_groups *groups, size_t position, struct buffer *out)
{
	size_t len;
	const char *numbers = string_set_get(&groups->answers, position, &len);

	buffer_puts(out, "{\"hostnames\":");
	buffer_add_json(out, json_sort(json_array_get(groups->hostnames, position)));
	for (size_t offset = 0; offset < len; offset += sizeof(uint32_t)) {
		uint32_t number;

		memcpy(&number, numbers + offset, sizeof(number));
		buffer_puts(out, string_set_get(&groups->pieces, number, NULL));
	}
	buffer_putc(out, '}');
}

json_t *host_groups_get(const struct host_groups *groups, size_t position)
{
	struct buffer text = { 0 };
	json_t *result;

	host_groups_write_json(groups, position, &text);
	result = json_loadb(text.data, text.len, JSON_ALLOW_NUL, NULL);
	buffer_free(&text);
	return result;
}
