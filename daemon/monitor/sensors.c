#include "daemon/monitor/sensors.h"

#include "daemon/monitor/runtime-pm.h"
#include "daemon/monitor/sensor-table.h"
#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"

#include <stdio.h>
#include <stdlib.h>

struct sensors {
	char *pci_address;
	struct sensor_files *files;
	struct sensor_table *table;
	struct read_gaps gaps;
};

struct sensors *sensors_new(const char *pci_address)
{
	struct sensors *sensors = xcalloc(1, sizeof(*sensors));

	sensors->pci_address = xstrdup(pci_address);
	sensors->files = sensor_files_new(pci_address);
	sensors->table = sensor_table_new();
	return sensors;
}

void sensors_free(struct sensors *sensors)
{
	if (!sensors)
		return;
	sensor_table_free(sensors->table);
	sensor_files_free(sensors->files);
	free(sensors->pci_address);
	free(sensors);
}

void sensors_set_inventory(struct sensors *sensors, const struct inventory *inventory)
{
	sensor_table_set_inventory(sensors->table, inventory, sensors->pci_address);
}

/*
 * amdgpu has no file for most sensors that a GPU lacks, and calls the others unsupported. A GPU
 * whose firmware has died says the same of all of them, and only then is it a failure.
 */
static void report_failure(struct sensor_files *files, bool answered, struct sample *sample)
{
	const char *file;
	int error = sensor_files_failure(files, &file);

	if (!error || sample->asleep || (sensor_is_unsupported(error) && answered))
		return;
	/* Newer kernels refuse to read a GPU that was suspended in the meantime. */
	sample->asleep = runtime_pm_is_suspended(files, sample->readings);
	if (sample->asleep)
		return;
	sample->answered = answered;
	sample->error = error;
	snprintf(sample->failed_file, sizeof(sample->failed_file), "%s", file);
}

/* The daemon's own lack of descriptors or memory says nothing about the GPU. */
static void discard_starved_sample(struct sensors *sensors, struct sample *sample)
{
	sensor_table_discard(sensors->table, sample);
	json_object_clear(sample->readings);
	*sample = (struct sample){ sample->readings, .asleep = true, .answered = true };
}

void sensors_read(struct sensors *sensors, unsigned int flags, struct sample *out)
{
	struct sensor_files *files = sensors->files;
	bool quiet = flags & SAMPLE_QUIET, answered;

	*out = (struct sample){ json_object(), .answered = true };
	sensor_files_open(files);
	out->asleep = runtime_pm_is_suspended(files, out->readings) || sysfs_is_starved() ||
		      (quiet && !read_gaps_allow(&sensors->gaps, clock_now_ms()));
	answered = sensor_table_read(sensors->table, files, flags, out);
	report_failure(files, answered, out);
	if (quiet && !out->asleep)
		read_gaps_plan(&sensors->gaps, clock_now_ms(), runtime_pm_delay_ms(files),
			       out->answered, out->readings);
	sensor_files_close(files);
	if (sysfs_was_starved())
		discard_starved_sample(sensors, out);
}
