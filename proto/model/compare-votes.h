/* Finds the usual value of each trait. Sets are as in compare-traits.h. */
#pragma once

#include <jansson.h>

struct votes;

struct votes *votes_new(void);
void votes_free(struct votes *votes);

/* Counts each value of @set once for each of the hosts that have it. */
void votes_add(struct votes *votes, const json_t *set, json_int_t hosts);

/* Ends the counting. */
void votes_close(struct votes *votes);

/*
 * Returns the usual value if the set's value of @trait departs from it, and otherwise NULL. Values
 * are compact JSON here. A card is held against the cards in the same slot, since its NUMA node and
 * the like depend on that. If its set has no slot, whatever is usual in some slot will do.
 */
const char *votes_find_departure(const struct votes *votes, const json_t *set, const char *trait,
				 const char *value);

/* The key of the highest number in the object @counts. Of equals, the last in version order. */
const char *votes_find_winner(const json_t *counts);

/* Adds @amount to the member @key of such an object. */
void votes_count(json_t *counts, const char *key, json_int_t amount);
