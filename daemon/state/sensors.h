/* Passes over a physical GPU's live files. One may block for good, so it runs on a worker. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* An MI300 has about 30. Any more are opened at each pass. */
#define HELD_FILES_MAX 48

/* Set the address and zero the rest. */
struct sensors {
	char pci_address[32];
	char hwmon[32]; /* where it was last found */
	bool has_answered;
	unsigned int held_count, next_held;
	struct held_file {
		int fd;
		char name[28];
	} held[HELD_FILES_MAX];
};

struct sensor_pass {
	json_t *readings; /* of status_fields */
	bool answered;	  /* some read reached the hardware, or none was tried */
	int error;	  /* the first that is not just "unsupported", or 0 */
	char failed_file[64];
};

/* Lets all GPUs together keep up to @count files open between passes. At first it is none. */
void sensors_allow_descriptors(long count);

void sensors_read(struct sensors *sensors, struct sensor_pass *out);
void sensors_close(struct sensors *sensors);
