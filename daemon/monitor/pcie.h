/*
 * The readings of a card's PCIe link to its slot. Most cards have a switch of their own, and the
 * GPU's own files then describe the link inside the card, which always looks perfect.
 */
#pragma once

#include "daemon/monitor/sensor-files.h"

#include <jansson.h>

/* The number of bridges above the GPU that are part of its card. */
unsigned int pcie_count_own_bridges(int pci_folder);

/* These add to @readings. @bridges is that number. The first two wake a suspended GPU. */
void pcie_read_link(struct sensor_files *files, unsigned int bridges, json_t *readings);
void pcie_read_limits(struct sensor_files *files, unsigned int bridges, json_t *readings);
void pcie_read_errors(struct sensor_files *files, unsigned int bridges, json_t *readings);
