/* Finds how nodes differ from others of their kind, or from a baseline. */
#pragma once

#include "proto/model/inventory.h"

struct comparison;

/*
 * Without a @baseline, nodes whose main card is the same model are compared with each other.
 * @ignored, which may be NULL, is from ignored_parse(). Both must outlive the comparison.
 */
struct comparison *comparison_new(const struct inventory *baseline, const json_t *ignored);
void comparison_free(struct comparison *comparison);

/* Keeps no reference. What a node has in common with an earlier one takes almost no memory. */
void comparison_add(struct comparison *comparison, const struct inventory *inventory);

/*
 * Call this once, after the last node. It returns a new object with two arrays:
 *
 *   kinds        {kind, product_name, hostnames}
 *   differences  {kind, field, usual, outliers: [{hostnames, gpus, value}]}
 *
 * An outlier has "gpus" only if the field is a GPU's.
 */
json_t *comparison_finish(struct comparison *comparison);
