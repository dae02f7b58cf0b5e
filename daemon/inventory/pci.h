/* What the PCI bus knows: which cards there are, driver or no driver, and where they sit. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Maps the address of each AMD GPU on the bus to {"instinct": BOOL, "driver": NAME if bound}. */
json_t *pci_scan_cards(void);

/* Whether an admin has given one of those cards to another driver than amdgpu. */
bool pci_has_other_driver(const json_t *card);

/* Whether any of @cards that amdgpu did not have has another driver now. Accepts NULL. */
bool pci_drivers_changed(const json_t *cards);

/*
 * Turns each GPU's KFD location into its physical address and partition, and adds its PCI files.
 * Returns true if some of those could not be read, and may be later.
 */
bool pci_describe_gpus(json_t *gpus, const json_t *cards);

/* Whether a GPU of the inventory is an Instinct. Its card in @cards tells if its chip is new. */
bool pci_gpu_is_instinct(const json_t *cards, const json_t *gpu);
