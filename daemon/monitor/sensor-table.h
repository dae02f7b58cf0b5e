/* Which file of a GPU gives which reading. sensors.c decides when they may be read. */
#pragma once

#include "daemon/monitor/sensor-files.h"
#include "daemon/monitor/sensors.h"

/* What the table's readers remember of one GPU. */
struct sensor_table;

struct sensor_table *sensor_table_new(void);
void sensor_table_free(struct sensor_table *table);

/* It may be called while another thread is in sensor_table_read(). */
void sensor_table_set_inventory(struct sensor_table *table, const struct inventory *inventory,
				const char *pci_address);

/*
 * Adds to @sample's readings, and sets its read_ras. If @sample is asleep, only what is on record
 * is read. Returns false if some of the GPU's sensors failed and none gave a sign of life.
 */
bool sensor_table_read(struct sensor_table *table, struct sensor_files *files, unsigned int flags,
		       struct sample *sample);

/* Makes the next read repeat nothing that was found by the one that gave @sample. */
void sensor_table_discard(struct sensor_table *table, const struct sample *sample);
