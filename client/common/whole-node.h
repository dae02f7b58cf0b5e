/* For the commands whose answer would be wrong if it left out some of a node's GPUs. */
#pragma once

#include "proto/model/inventory.h"

/* Returns -ENODATA, with the cure, if a device cgroup hid a GPU from whoever made @inventory. */
int whole_node_require_visible(const struct inventory *inventory, struct error *err);

/* Returns -ENODATA if the node has an error and no GPU, as it does before the driver loads. */
int whole_node_require_driver(const struct inventory *inventory, struct error *err);
