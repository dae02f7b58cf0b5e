/* One pass over a physical GPU's live files. It may block for good, so it runs on a worker. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

struct sensor_pass {
	json_t *readings; /* of status_fields */
	bool answered;	  /* some read reached the hardware, or none was tried */
	int error;	  /* the first that is not just "unsupported", or 0 */
	char failed_file[64];
};

void sensors_read(const char *pci_address, struct sensor_pass *out);
