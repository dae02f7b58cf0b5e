/* Many hosts' lines in one Slurm file, each after NodeName=, with identical hosts folded. */
#pragma once

#include "client/common/groups.h"
#include "proto/util/error.h"

/* A zeroed struct is empty. */
struct node_names {
	struct groups groups;
	json_t *seen; /* a hash of each name's lines */
};

/* Returns -EBADMSG if @hostname makes no node name, or came before with other @lines. */
int node_names_add(struct node_names *nodes, const char *hostname, const struct buffer *lines,
		   struct error *err);

/* Adds all the lines to @out, and empties @nodes. */
void node_names_finish(struct node_names *nodes, struct buffer *out);
