/* What a comparison looks at in one node. */
#pragma once

#include "proto/model/inventory.h"

/*
 * Calls @fn with each set of the node's traits, which is an object with these members:
 *
 *   values  the traits by name, such as "vbios" or "driver.kernel"; unknown ones are absent
 *   scope   text; only sets with the same scope can be compared
 *   gpus    for a set that describes a card, the indices of its partitions
 *   slot    and the card's position among the node's cards
 *
 * Scopes keep one cause from showing as many differences. The memory of a partition, for example,
 * is compared only among cards of one model that are partitioned alike.
 */
void traits_each_set(const struct inventory *inventory, void (*fn)(json_t *set, void *data),
		     void *data);
