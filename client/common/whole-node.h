/* For the commands whose answer would be wrong if it left out some of a node's GPUs. */
#pragma once

#include "proto/model/inventory.h"

/* Returns -ENODATA, with the cure, if a device cgroup hid a GPU from whoever made @inventory. */
int whole_node_require(const struct inventory *inventory, struct error *err);
