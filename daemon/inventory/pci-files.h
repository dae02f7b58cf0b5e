/*
 * The inventory's fields that come from the GPUs' PCI folders. Some of the files take a lock of
 * the device, so each card is read on a thread of its own: a stuck one must not hide the others.
 */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/*
 * Fills in the object under each PCI address in @by_address, except for a card that is stuck.
 * Returns true if a file was slow, or failed in a way that may pass, so that it is worth reading
 * again later. Only one thread at a time may call it.
 */
bool pci_files_read(json_t *by_address);
