/* Passes over a physical GPU's live files. One may block for good, so it runs on a worker. */
#pragma once

#include "daemon/monitor/held-files.h"

#include <jansson.h>
#include <stdbool.h>

/* Set the address and zero the rest. */
struct sensors {
	char pci_address[32];
	char hwmon[32]; /* where it was last found */
	bool has_answered;
	struct held_files files;
};

struct sensor_pass {
	json_t *readings; /* of status_fields */
	bool answered;	  /* some read reached the hardware, or none was tried */
	int error;	  /* the first that is not just "unsupported", or 0 */
	char failed_file[64];
};

void sensors_read(struct sensors *sensors, struct sensor_pass *out);
