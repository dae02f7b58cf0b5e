/* What a node's problems and its count of GPUs say about its health. */
#pragma once

#include "proto/model/inventory.h"

/* JSON's false if any of @problems is an error; else NULL if one hides the verdict; else true. */
json_t *verdict_from_problems(const json_t *problems);

/* A physical GPU counts only if all its partitions are usable. */
json_int_t verdict_count_usable(const struct inventory *inventory);

/*
 * The problem too_few_gpus, or NULL. A GPU that waits for a probe or for the driver, as @problems
 * tell, may turn out to be usable, and so is not held against the node.
 */
json_t *verdict_check_count(const struct inventory *inventory, const json_t *problems,
			    json_int_t expect);
