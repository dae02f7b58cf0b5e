/* PCI addresses, such as 0000:03:00.0. */
#pragma once

#include <stdbool.h>

/* With a domain of 32 bits, as behind Intel's VMD, and the NUL. */
#define PCI_ADDRESS_MAX sizeof("00000000:00:00.0")

/* Writes @text as the kernel does. It may be in capitals, and lack the domain, as lspci's do. */
bool pci_address_parse(const char *text, char address[PCI_ADDRESS_MAX]);
