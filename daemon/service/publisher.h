/* What clients are told: the survey with its problems and verdict, in numbered generations. */
#pragma once

#include "daemon/server/server.h"
#include "proto/model/inventory.h"

struct publisher;

/* Unless it @knows_past, the node is at best of unknown health. */
struct publisher *publisher_new(struct server *server, bool knows_past);
void publisher_free(struct publisher *publisher);

/* Makes a new generation and tells subscribers, if anything differs. Returns whether it did. */
bool publisher_update(struct publisher *publisher, const struct inventory *surveyed,
		      json_t *problems);

/* NULL until the first update, before which the next two must not be called. */
const struct inventory *publisher_inventory(const struct publisher *publisher);

/* A new reference to the result of a query without params, whose text the server keeps. */
json_t *publisher_whole_query(const struct publisher *publisher);

/* What a subscriber is told, as a new object. @changes are the server's bits, or 0 at first. */
json_t *publisher_describe(const struct publisher *publisher, unsigned int changes);
