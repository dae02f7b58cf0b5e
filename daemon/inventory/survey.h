/* What sysfs and the runtime show at one moment. Health adds the readings, and the past. */
#pragma once

#include "proto/model/inventory.h"

struct survey {
	/* It has only the problems that follow from the present, and no verdict. */
	struct inventory *inventory;
	const json_t *cards; /* see pci_scan_cards(); NULL if sysfs has never been read */
	/* Those of the daemon's first scan. Some may have gone by the end of the first probe. */
	const json_t *first_cards;
	bool driver_loaded;
	bool driver_in_flux; /* amdgpu is being loaded or unloaded */
};
