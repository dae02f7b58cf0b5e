/*
 * An inventory as JSON text. It is serialised once, at first use, and every reply is then put
 * together from pieces of that text, so that a filter costs next to nothing.
 */
#pragma once

#include "proto/model/inventory.h"
#include "proto/model/selection.h"

struct inventory_text *inventory_text_new(void);
void inventory_text_free(struct inventory_text *text);

/* The whole inventory as JSON, which lasts as long as @inventory. */
const struct buffer *inventory_text(const struct inventory *inventory);

/* The members with which every reply starts. */
extern const char *const inventory_head_keys[4];

/* Adds "{" and those. */
void inventory_write_head(const struct inventory *inventory, struct buffer *out);

/* Adds all members but those and "gpus". */
void inventory_write_rest(const struct inventory *inventory, struct buffer *out);

/* Adds one GPU as a JSON object, or one selected field of it as a member. */
void inventory_write_gpu(const struct inventory *inventory, const struct gpu *gpu,
			 struct buffer *out);
void inventory_write_field(const struct inventory *inventory, const struct gpu *gpu,
			   const struct selected *selected, struct buffer *out);

/* Adds those of the GPU's fields that @keys, which ends with NULL, names. */
void inventory_write_keys(const struct gpu *gpu, const char *const *keys, struct buffer *out);
