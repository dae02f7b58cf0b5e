/* What the PCI bus knows: which cards there are, driver or no driver, and where they sit. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Maps the address of each AMD GPU on the bus to {"instinct": BOOL, "driver": NAME if bound}. */
json_t *pci_scan_cards(void);

/* Turns each GPU's KFD location into its physical address and partition, and adds its PCI files. */
void pci_describe_gpus(json_t *gpus, const json_t *cards);

bool pci_is_instinct(json_int_t chip_id);
