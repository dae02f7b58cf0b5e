/* Which nodes, and which cards, are meant to be alike. */
#pragma once

#include "proto/model/inventory.h"
#include "proto/util/buffer.h"

/* The card whose model the node has most of, a discrete one if it has any. NULL without GPUs. */
const struct gpu *kind_main_card(const struct inventory *inventory);

/* Adds a card's processor and PCI device id, as in "gfx90a 0x740f". */
void kind_add_model(struct buffer *out, const struct gpu *card);

/* Adds text that is the same for nodes that have the same models in the same slots. */
void kind_add_layout(struct buffer *out, const struct inventory *inventory);
