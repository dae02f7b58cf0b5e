/* Hosts with the same answer, gathered in the order in which each answer first came. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>
#include <stdio.h>

/* A zeroed struct is empty. Answers past the first megabyte wait in a temporary file. */
struct groups {
	struct buffer list;
	json_t *by_hash;
	struct buffer bodies; /* the first ones */
	FILE *spill;	      /* the rest */
	size_t total;	      /* bytes in both */
};

struct group {
	const char **hostnames; /* in natural order */
	size_t count;
	const char *body;
	size_t len;
};

/* @body is any text; for group_write_json(), a JSON object's members without the braces. */
void groups_add(struct groups *groups, const char *hostname, const char *body, size_t len);

typedef void group_fn(const struct group *group, void *data);

/* Calls @fn for each group, and frees them all. */
void groups_finish(struct groups *groups, group_fn *fn, void *data);

/* The body as a JSON object, which the caller owns. */
json_t *group_parse(const struct group *group);

/* Adds {"hostnames":[...],BODY}. */
void group_write_json(const struct group *group, struct buffer *out);

/* Adds a line such as "node[01-64],login1 (65 hosts):". */
void group_write_heading(const struct group *group, struct buffer *out);
