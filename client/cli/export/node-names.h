/* Many hosts' lines in one Slurm file, each after NodeName=, with identical hosts folded. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"

struct node_names;

struct node_names *node_names_new(void);
void node_names_free(struct node_names *nodes);

/* Returns -EBADMSG if @hostname makes no node name, or the same one as an earlier host. */
int node_names_add(struct node_names *nodes, const char *hostname, const char *lines,
		   struct error *err);

void node_names_write(const struct node_names *nodes, struct buffer *out);
