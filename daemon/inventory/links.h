/* The links between GPUs, as a matrix of one character for each pair. */
#pragma once

#include <jansson.h>

/* Reads the links of @gpus, which have their "kfd_node", and sets each one's "xgmi_peers". */
json_t *links_scan(int topology, json_t *gpus);

/* A copy of @links for @count GPUs, of which the added ones have no links. */
json_t *links_resize(const json_t *links, size_t count);
