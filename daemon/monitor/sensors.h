/* The live readings of one physical GPU. A read may block for good, so it runs on a worker. */
#pragma once

#include "proto/model/inventory.h"

#include <jansson.h>
#include <stdbool.h>

enum sample_flag {
	/*
	 * Read the RAS counters and the bad pages too, which costs the GPU some work. Without this
	 * flag the readings repeat the last ones, unless ras/event_state has changed.
	 */
	SAMPLE_RAS = 1 << 0,
	/*
	 * Do not ask an idle GPU that is waiting to suspend, since that would restart its wait.
	 * Whatever reads regularly must pass this. A GPU that is suspended is never asked.
	 */
	SAMPLE_QUIET = 1 << 1,
};

struct sample {
	json_t *readings; /* an object of status_fields, which the caller owns */
	bool asleep;	  /* the GPU was left alone, so the readings are the driver's records */
	bool answered;	  /* false if its sensors gave nothing but failures or impossible values */
	bool read_ras;	  /* the RAS counters in the readings are new */
	/*
	 * The first failure that does not merely mean "no such sensor", or 0. It is the negative
	 * errno of a read, -EBADMSG for text that is no number, -ERANGE for an impossible value,
	 * or -ENODATA if the sensors give only zeros.
	 */
	int error;
	char failed_file[64];
};

struct sensors;

/* These two touch no file of the GPU. sensors_free() accepts NULL. */
struct sensors *sensors_new(const char *pci_address);
void sensors_free(struct sensors *sensors);

/*
 * Takes note of what the readings depend on: the GPU's chip, its partition mode and an APU's
 * memory pool. Call it for each new inventory, even while another thread is in sensors_read().
 */
void sensors_set_inventory(struct sensors *sensors, const struct inventory *inventory);

/*
 * @flags are of enum sample_flag. Without any, limits and AER counts repeat the last ones that
 * were read. Only one thread at a time may read the same sensors.
 */
void sensors_read(struct sensors *sensors, unsigned int flags, struct sample *out);
