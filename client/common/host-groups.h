/* Hosts that gave the same answer, gathered in the order in which each answer first came. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

struct host_groups;

struct host_groups *host_groups_new(void);
void host_groups_free(struct host_groups *groups); /* accepts NULL */

/*
 * Puts a host in the group of @answer, which is a JSON object, and returns the group's position.
 * Memory grows by what the answer does not have in common with earlier ones.
 */
size_t host_groups_add(struct host_groups *groups, const char *hostname, const json_t *answer);

/* Adds a host to the group at @position, for a caller that knows its answer to be the same. */
void host_groups_join(struct host_groups *groups, const char *hostname, size_t position);

size_t host_groups_count(const struct host_groups *groups);

/* A new object: "hostnames", in natural order, and then the members of their answer. */
json_t *host_groups_get(const struct host_groups *groups, size_t position);

/* Adds that object to @out as JSON, in less time than it takes to make it. */
void host_groups_write_json(const struct host_groups *groups, size_t position, struct buffer *out);
