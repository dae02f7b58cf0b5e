/* Which RDMA devices are nearest to a GPU. */
#pragma once

#include <jansson.h>

/* Returns a list of the node's RDMA devices, for nics_find_nearest(). */
json_t *nics_list(void);

/*
 * Returns the names of those of @nics that share the most PCI bridges with the GPU at
 * @pci_address, or else of those on its NUMA node. NULL if there are none.
 */
json_t *nics_find_nearest(const json_t *nics, const char *pci_address);
