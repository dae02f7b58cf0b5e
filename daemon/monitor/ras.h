/*
 * The readings in a GPU's ras/ folder: ECC counts, bad pages and RAS events. Reading a count makes
 * the driver walk the hardware's counters under a lock, so that is done only when it is due.
 */
#pragma once

#include "daemon/monitor/sensor-files.h"

#include <jansson.h>

struct ras;

struct ras *ras_new(void);
void ras_free(struct ras *ras);

/* Makes the next ras_read() read the counts and the bad pages anew. */
void ras_set_due(struct ras *ras);

/*
 * Adds the RAS readings to @readings, which should already have "vram_total_bytes". Returns true
 * if the counts are new, and false if they are those that were last read.
 */
bool ras_read(struct ras *ras, struct sensor_files *files, json_t *readings);
