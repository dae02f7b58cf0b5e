/* The inventory's fields that are read from one GPU's PCI folder. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Adds them to @facts, and may block. Returns true if a read failed in a way that may pass. */
bool card_facts_read(const char *pci_address, json_t *facts);
