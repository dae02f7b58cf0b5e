#include "proto/model/pci-address.h"

#include <stdio.h>
#include <string.h>

bool pci_address_parse(const char *text, char address[PCI_ADDRESS_MAX])
{
	unsigned int domain = 0, bus, device, function;
	const char *rest = text;
	int len = 0;

	if (text[strspn(text, "0123456789abcdefABCDEF:.")])
		return false;
	if (strchr(text, ':') != strrchr(text, ':') && sscanf(text, "%8x:%n", &domain, &len) == 1)
		rest += len;
	len = 0;
	if (sscanf(rest, "%2x:%2x.%1x%n", &bus, &device, &function, &len) != 3 || rest[len])
		return false;
	snprintf(address, PCI_ADDRESS_MAX, "%04x:%02x:%02x.%x", domain, bus, device, function);
	return true;
}
