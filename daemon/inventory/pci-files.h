/*
 * The inventory's fields that are files in a GPU's PCI folder. Some take a lock of the device, so
 * each card is read on a thread of its own: a stuck one must not hide the others.
 */
#pragma once

#include <jansson.h>

/*
 * Fills in the object under each PCI address in @by_address. That of a stuck card stays empty.
 * For one thread at a time.
 */
void pci_files_read(json_t *by_address);
