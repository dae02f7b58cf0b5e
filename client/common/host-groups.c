#include "client/common/host-groups.h"

#include "proto/util/alloc.h"
#include "proto/util/json-tree.h"
#include "proto/util/json.h"

#include <stdlib.h>

/*
 * An answer is stored as its members in compact JSON, each after a comma. That makes it a key for
 * the hash table, and takes far less memory than the value when thousands of hosts all differ.
 */
struct group {
	const char *members; /* its key in @positions */
	json_t *hostnames;
};

struct host_groups {
	json_t *positions;
	struct buffer list; /* of struct group */
};

static struct group *group_at(const struct host_groups *groups, size_t position)
{
	return (struct group *)groups->list.data + position;
}

struct host_groups *host_groups_new(void)
{
	struct host_groups *groups = xcalloc(1, sizeof(*groups));

	groups->positions = json_object();
	return groups;
}

void host_groups_free(struct host_groups *groups)
{
	if (!groups)
		return;
	for (size_t i = 0; i < host_groups_count(groups); i++)
		json_decref(group_at(groups, i)->hostnames);
	json_decref(groups->positions);
	buffer_free(&groups->list);
	free(groups);
}

size_t host_groups_count(const struct host_groups *groups)
{
	return groups->list.len / sizeof(struct group);
}

static size_t find_or_add_group(struct host_groups *groups, const char *members)
{
	json_int_t count = (json_int_t)host_groups_count(groups);
	json_int_t position = json_get_int(groups->positions, members, count);
	struct group group;

	if (position == count) {
		json_object_set_new_nocheck(groups->positions, members, json_integer(position));
		group.members =
			json_object_iter_key(json_object_iter_at(groups->positions, members));
		group.hostnames = json_array();
		buffer_add(&groups->list, &group, sizeof(group));
	}
	return (size_t)position;
}

size_t host_groups_add(struct host_groups *groups, const char *hostname, const json_t *answer)
{
	struct buffer text = { 0 };
	const char *key;
	size_t position;
	json_t *value;

	json_object_foreach((json_t *)answer, key, value) {
		if (!strcmp(key, "hostnames"))
			continue;
		buffer_putc(&text, ',');
		buffer_add_json_string(&text, key, strlen(key));
		buffer_putc(&text, ':');
		buffer_add_json(&text, value);
	}
	position = find_or_add_group(groups, buffer_text(&text));
	buffer_free(&text);
	host_groups_join(groups, hostname, position);
	return position;
}

void host_groups_join(struct host_groups *groups, const char *hostname, size_t position)
{
	json_array_append_new(group_at(groups, position)->hostnames, json_text(hostname));
}

void host_groups_write_json(const struct host_groups *groups, size_t position, struct buffer *out)
{
	const struct group *group = group_at(groups, position);

	buffer_puts(out, "{\"hostnames\":");
	buffer_add_json(out, json_sort(group->hostnames));
	buffer_puts(out, group->members);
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
