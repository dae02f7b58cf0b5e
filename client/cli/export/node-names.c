#include "client/cli/export/node-names.h"

#include "client/common/host-groups.h"
#include "client/common/hostlist.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

struct node_names {
	struct host_groups *groups;
	json_t *hostnames; /* by node name */
};

struct node_names *node_names_new(void)
{
	struct node_names *nodes = xmalloc(sizeof(*nodes));

	*nodes = (struct node_names){ host_groups_new(), json_object() };
	return nodes;
}

void node_names_free(struct node_names *nodes)
{
	host_groups_free(nodes->groups);
	json_decref(nodes->hostnames);
	free(nodes);
}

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

int node_names_add(struct node_names *nodes, const char *hostname, const char *lines,
		   struct error *err)
{
	char name[HOST_NAME_MAX + 1];
	const char *earlier;
	json_t *answer;

	if (!shorten(hostname, name))
		return error_set(err, -EBADMSG,
				 "Slurm takes no such node name; correct the inventory's hostname");
	earlier = json_get_text(nodes->hostnames, name);
	if (earlier)
		return error_set(err, -EBADMSG,
				 "Slurm would call it %s, as it does %.255s; remove one, or give "
				 "each its node name as the inventory's hostname",
				 name, earlier);
	json_put(nodes->hostnames, name, json_text(hostname));
	answer = json_pack("{ss}", "lines", lines);
	host_groups_add(nodes->groups, name, answer);
	json_decref(answer);
	return 0;
}

void node_names_write(const struct node_names *nodes, struct buffer *out)
{
	for (size_t i = 0; i < host_groups_count(nodes->groups); i++) {
		json_t *group = host_groups_get(nodes->groups, i);
		const char *lines = json_get_text(group, "lines"), *line;
		struct buffer names = { 0 };
		size_t len;

		/* Older Slurm refuses a range inside a name, as in node[1-2]a. */
		hostlist_add(&names, json_object_get(group, "hostnames"), HOSTLIST_FOLD_ENDS);
		while ((line = text_next_word(&lines, "\n", &len)))
			buffer_printf(out, "NodeName=%s %.*s\n", buffer_text(&names), (int)len,
				      line);
		buffer_free(&names);
		json_decref(group);
	}
}
