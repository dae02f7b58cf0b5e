#include "client/cli/export/node-names.h"

#include "client/common/hostlist.h"
#include "proto/util/hash.h"
#include "proto/util/json.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>

/* Slurm knows a host by what "hostname -s" prints, and gives two words a meaning of their own. */
static bool shorten(const char *hostname, char name[HOST_NAME_MAX + 1])
{
	size_t len = strcspn(hostname, ".");

	if (!len || len > HOST_NAME_MAX)
		return false;
	for (size_t i = 0; i < len; i++) {
		name[i] = hostname[i];
		if (!isalnum((unsigned char)name[i]) && name[i] != '-' && name[i] != '_')
			return false;
	}
	name[len] = '\0';
	return strcasecmp(name, "DEFAULT") != 0 && strcasecmp(name, "ALL") != 0;
}

int node_names_add(struct node_names *nodes, const char *hostname, const struct buffer *lines,
		   struct error *err)
{
	json_int_t hash = (json_int_t)(hash_bytes(lines->data, lines->len) >> 1), earlier;
	char name[HOST_NAME_MAX + 1];

	if (!shorten(hostname, name))
		return error_set(err, -EBADMSG,
				 "Slurm takes no such node name; correct the inventory's hostname");
	if (!nodes->seen)
		nodes->seen = json_object();
	earlier = json_get_int(nodes->seen, name, -1);
	if (earlier == hash)
		return 0;
	if (earlier >= 0)
		return error_set(err, -EBADMSG,
				 "an earlier inventory gives %s other GPUs; remove the stale one",
				 name);
	json_put(nodes->seen, name, json_integer(hash));
	if (lines->len)
		groups_add(&nodes->groups, name, lines->data, lines->len);
	return 0;
}

static bool ends_in_digit(const char *name)
{
	return isdigit((unsigned char)name[strlen(name) - 1]);
}

/* Older Slurm refuses a range that is not at the end of a name, as in node[1-2]a. */
static void fold(const struct group *group, struct buffer *out)
{
	const char **names = group->hostnames;

	for (size_t first = 0, end = 1; first < group->count; first = end++) {
		while (end < group->count && ends_in_digit(names[first]) &&
		       ends_in_digit(names[end]))
			end++;
		buffer_separate(out, ",");
		hostlist_write(names + first, end - first, out);
	}
}

static void on_group(const struct group *group, void *out)
{
	const char *end = group->body + group->len, *next;
	struct buffer names = { 0 };

	fold(group, &names);
	for (const char *line = group->body; line < end; line = next) {
		next = (const char *)rawmemchr(line, '\n') + 1;
		buffer_printf(out, "NodeName=%s %.*s", buffer_text(&names), (int)(next - line),
			      line);
	}
	buffer_free(&names);
}

void node_names_finish(struct node_names *nodes, struct buffer *out)
{
	groups_finish(&nodes->groups, on_group, out);
	json_decref(nodes->seen);
	nodes->seen = NULL;
}
