/* KFD's topology in sysfs, which is there even when the runtime hangs or knows no GPU. */
#pragma once

#include <jansson.h>
#include <stdint.h>

/*
 * Appends a GPU record to @gpus for each GPU node under the folder @topology, and sets *links.
 * That of a node that cannot be read has only "kfd_node" and, as a positive errno, "read_error".
 * Returns 0; 1 if a node failed to read and may yet do so; or a negative errno without a topology.
 */
int kfd_scan(int topology, json_t *gpus, json_t **links);

/* Sets "vram_bytes" and "vram_gib", unless @bytes is 0. */
void kfd_set_memory(json_t *gpu, uint64_t bytes);
