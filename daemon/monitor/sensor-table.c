#include "daemon/monitor/sensor-table.h"

#include "daemon/monitor/firmware-readings.h"
#include "daemon/monitor/pcie.h"
#include "daemon/monitor/ras.h"
#include "daemon/sysfs.h"
#include "proto/model/field.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

/* amdgpu numbers its temperatures and clocks from 1 up to these, with gaps. */
#define TEMPERATURE_CHANNELS 3
#define CLOCK_CHANNELS 2

struct sensor_table {
	struct ras *ras;
	struct firmware_readings *firmware;
	int own_bridges;			       /* -1 until they have been counted */
	json_t *steady;				       /* what the STEADY rows last gave */
	bool steady_is_complete;		       /* the GPU was awake for that */
	double critical_celsius[TEMPERATURE_CHANNELS]; /* 0 where there is none */

	/* These come from the inventory, on another thread. */
	_Atomic unsigned int chip_id, partitions;
	_Atomic int64_t apu_memory_bytes;
};

/* One call of sensor_table_read(). */
struct sensor_pass {
	struct sensor_table *table;
	struct sensor_files *files;
	struct sample *sample;
	json_t *readings;      /* to which the rows add */
	bool has_sign_of_life; /* a sensor gave a value other than 0 */
	bool has_failed_sensor;
};

/* The values that a file can hold, in its own unit. A GPU that is gone gives all ones instead. */
struct unit {
	int64_t min, max;
	double divisor; /* into the unit of the reading; 0 if that is the same integer */
};

static const struct unit count = { .max = INT64_MAX - 1 };
static const struct unit percent = { .max = 100 };
static const struct unit rpm = { .max = 50000 };
static const struct unit hertz = { .max = UINT32_MAX - 1 };
static const struct unit microwatts = { .max = INT64_C(4000000000), .divisor = 1e6 };
static const struct unit millicelsius = { -100000, 200000, 1e3 };

enum sensor_flag {
	/* The driver or the PCI core has it on record, so reading it does not disturb the GPU. */
	ON_RECORD = 1 << 0,
	/* The GPU measures it, so a value shows that the GPU responds. */
	MEASURED = 1 << 1,
	ZERO_IS_ABSENT = 1 << 2,
	/* The file fails for good on some healthy GPUs, so a failure is not reported. */
	MAY_FAIL = 1 << 3,
	/* It seldom changes, so a sample without flags repeats it. */
	STEADY = 1 << 4,
};

struct sensor {
	void (*read)(struct sensor_pass *pass, const struct sensor *sensor);
	unsigned int flags;
	/* A reader that knows its own keys and files needs none of these. */
	const char *key, *file;
	const struct unit *unit;
};

/*
 * After a fatal error the driver's reads succeed without filling in the value, so 0 is no sign
 * of life. A sensor that is not fitted gives 0 as well.
 */
static json_t *read_value(struct sensor_pass *pass, const char *file, const struct unit *unit,
			  unsigned int flags)
{
	int64_t value = 0;
	int r = sensor_files_read_integer(pass->files, file, unit->min, unit->max, &value);

	if (r == 0 && !value && flags & ZERO_IS_ABSENT)
		r = -ENODATA;
	if (r < 0) {
		if (!(flags & MAY_FAIL))
			sensor_files_note_failure(pass->files, file, r);
		pass->has_failed_sensor |= r != -ENOENT && flags & MEASURED;
		return NULL;
	}
	pass->has_sign_of_life |= value && flags & MEASURED;
	return unit->divisor ? json_real((double)value / unit->divisor) : json_integer(value);
}

/* If several rows have the same key, the first that gives a value counts. */
static void read_number(struct sensor_pass *pass, const struct sensor *sensor)
{
	if (!json_object_get(pass->readings, sensor->key))
		json_put(pass->readings, sensor->key,
			 read_value(pass, sensor->file, sensor->unit, sensor->flags));
}

/* hwmon's files have names such as temp2_input. */
static const char *name_channel_file(const struct sensor *sensor, int channel, const char *suffix,
				     char name[NAME_MAX])
{
	char *end = stpcpy(name, sensor->file);

	*end++ = (char)('0' + channel);
	stpcpy(end, suffix);
	return name;
}

/* Returns the channel's label, and its value under @key, or NULL if it has no value. */
static json_t *read_channel(struct sensor_pass *pass, const struct sensor *sensor, int channel,
			    const char *key)
{
	char name[NAME_MAX], text[64];
	json_t *value = read_value(pass, name_channel_file(sensor, channel, "_input", name),
				   sensor->unit, sensor->flags);
	const char *label = text;
	json_t *entry;

	if (!value)
		return NULL;
	if (sensor_files_read_text(pass->files, name_channel_file(sensor, channel, "_label", name),
				   text, sizeof(text)) <= 0)
		label = name_channel_file(sensor, channel, "", name) + strlen(HWMON);
	entry = json_object();
	json_put(entry, "label", json_text(label));
	json_put(entry, key, value);
	return entry;
}

/* A driver that has no limit for a sensor gives 0, or absolute zero. */
static void read_critical_temperatures(struct sensor_pass *pass, const struct sensor *sensor)
{
	for (int channel = 1; channel <= TEMPERATURE_CHANNELS; channel++) {
		char name[NAME_MAX];
		int64_t limit = 0;

		name_channel_file(sensor, channel, "_crit", name);
		sensor_files_read_integer(pass->files, name, 1, sensor->unit->max, &limit);
		pass->table->critical_celsius[channel - 1] = (double)limit / sensor->unit->divisor;
	}
}

static void read_temperatures(struct sensor_pass *pass, const struct sensor *sensor)
{
	json_t *list = json_array();

	for (int channel = 1; channel <= TEMPERATURE_CHANNELS; channel++) {
		json_t *entry = read_channel(pass, sensor, channel, "celsius");
		double limit = pass->table->critical_celsius[channel - 1];

		if (!entry)
			continue;
		if (limit)
			json_put(entry, "critical_celsius", json_real(limit));
		json_array_append_new(list, entry);
	}
	json_put(pass->readings, sensor->key, field_from_list(list));
}

static void read_clocks(struct sensor_pass *pass, const struct sensor *sensor)
{
	json_t *list = json_array();

	for (int channel = 1; channel <= CLOCK_CHANNELS; channel++) {
		json_t *entry = read_channel(pass, sensor, channel, "hz");

		if (entry)
			json_array_append_new(list, entry);
	}
	json_put(pass->readings, sensor->key, field_from_list(list));
}

/* An APU's VRAM is a carve-out. If KFD offers more than that, its jobs get system memory. */
static void read_job_memory(struct sensor_pass *pass, const struct sensor *sensor UNUSED)
{
	json_t *readings = pass->readings;
	int64_t apu_bytes = pass->table->apu_memory_bytes;
	bool in_system_memory = apu_bytes > json_get_int(readings, "vram_total_bytes", 0);
	const char *used = in_system_memory ? "gtt_used_bytes" : "vram_used_bytes";

	json_put(readings, "memory_used_bytes", json_incref(json_object_get(readings, used)));
	json_put(readings, "memory_total_bytes",
		 in_system_memory ? json_integer(apu_bytes)
				  : json_incref(json_object_get(readings, "vram_total_bytes")));
}

/* The kernel keeps this link for some minutes after the driver has dumped the GPU's state. */
static void read_coredump(struct sensor_pass *pass, const struct sensor *sensor)
{
	char target[PATH_MAX];
	ssize_t len = readlinkat(sensor_files_folder(pass->files), sensor->file, target,
				 sizeof(target) - 1);

	if (len <= 0)
		return;
	target[len] = '\0';
	json_put(pass->readings, sensor->key, json_text(basename(target)));
}

static void read_gpu_metrics(struct sensor_pass *pass, const struct sensor *sensor)
{
	struct sensor_table *table = pass->table;
	struct gpu_metrics metrics;
	uint8_t bytes[SYSFS_PAGE];
	int r = sensor_files_read_bytes(pass->files, sensor->file, bytes, sizeof(bytes));

	if (r < 0)
		sensor_files_note_failure(pass->files, sensor->file, r);
	else if (gpu_metrics_parse(bytes, (size_t)r, &metrics) == 0)
		firmware_readings_add(table->firmware, &metrics, table->chip_id, table->partitions,
				      pass->readings);
}

static unsigned int count_own_bridges(struct sensor_pass *pass)
{
	struct sensor_table *table = pass->table;

	if (table->own_bridges < 0)
		table->own_bridges = (int)pcie_count_own_bridges(sensor_files_folder(pass->files));
	return (unsigned int)table->own_bridges;
}

static void read_pcie_link(struct sensor_pass *pass, const struct sensor *sensor UNUSED)
{
	pcie_read_link(pass->files, count_own_bridges(pass), pass->readings);
}

static void read_pcie_limits(struct sensor_pass *pass, const struct sensor *sensor UNUSED)
{
	pcie_read_limits(pass->files, count_own_bridges(pass), pass->readings);
}

static void read_pcie_errors(struct sensor_pass *pass, const struct sensor *sensor UNUSED)
{
	pcie_read_errors(pass->files, count_own_bridges(pass), pass->readings);
}

static void read_ras(struct sensor_pass *pass, const struct sensor *sensor UNUSED)
{
	pass->sample->read_ras = ras_read(pass->table->ras, pass->files, pass->readings);
}

/* The rows are read in order, and some use what earlier ones found. */
/* clang-format off */
static const struct sensor rows[] = {
	{ read_pcie_errors, .flags = STEADY | ON_RECORD },
	{ read_pcie_limits, .flags = STEADY },
	{ read_critical_temperatures, STEADY, .file = HWMON "temp", .unit = &millicelsius },
	{ read_number, STEADY | ZERO_IS_ABSENT | MAY_FAIL, "power_cap_default_watts", HWMON "power1_cap_default", &microwatts },
	{ read_number, ON_RECORD, "vram_used_bytes", "mem_info_vram_used", &count },
	{ read_number, ON_RECORD, "vram_total_bytes", "mem_info_vram_total", &count },
	{ read_number, ON_RECORD, "gtt_used_bytes", "mem_info_gtt_used", &count },
	{ read_job_memory, .flags = ON_RECORD },
	{ read_coredump, ON_RECORD, "coredump", .file = "devcoredump" },
	{ read_number, MEASURED, "busy_percent", "gpu_busy_percent", &percent },
	{ read_number, MEASURED, "memory_busy_percent", "mem_busy_percent", &percent },
	{ read_number, MEASURED, "power_watts", HWMON "power1_average", &microwatts },
	{ read_number, MEASURED, "power_watts", HWMON "power1_input", &microwatts },
	{ read_number, ZERO_IS_ABSENT, "power_cap_watts", HWMON "power1_cap", &microwatts },
	{ read_number, MEASURED, "fan_rpm", HWMON "fan1_input", &rpm },
	{ read_temperatures, MEASURED | ZERO_IS_ABSENT, "temperatures", HWMON "temp", &millicelsius },
	{ read_clocks, MEASURED, "clocks", HWMON "freq", &hertz },
	{ read_gpu_metrics, .file = "gpu_metrics" },
	{ read_number, MAY_FAIL, "pcie_replays", "pcie_replay_count", &count },
	{ .read = read_pcie_link },
	{ .read = read_ras },
};
/* clang-format on */

struct sensor_table *sensor_table_new(void)
{
	struct sensor_table *table = xcalloc(1, sizeof(*table));

	table->ras = ras_new();
	table->firmware = firmware_readings_new();
	table->own_bridges = -1;
	table->steady = json_object();
	return table;
}

void sensor_table_free(struct sensor_table *table)
{
	ras_free(table->ras);
	firmware_readings_free(table->firmware);
	json_decref(table->steady);
	free(table);
}

/* The mode says how many there should be, even if DRM had no room for the last of them. */
static unsigned int count_partitions(const json_t *gpu)
{
	static const char *const modes[] = { "SPX", "DPX", "TPX", "QPX" };

	for (unsigned int i = 0; i < ARRAY_SIZE(modes); i++)
		if (json_is(gpu, "compute_partition_mode", modes[i]))
			return i + 1;
	return json_is(gpu, "compute_partition_mode", "CPX") ? PARTITION_FOR_EACH_DIE : 0;
}

void sensor_table_set_inventory(struct sensor_table *table, const struct inventory *inventory,
				const char *pci_address)
{
	int64_t apu_memory_bytes = 0;

	for (size_t i = 0; i < inventory->gpu_count; i++) {
		const json_t *gpu = inventory->gpus[i].json;

		if (!json_is(gpu, "pci_address", pci_address))
			continue;
		table->chip_id = (unsigned int)json_get_int(gpu, "chip_id", 0);
		table->partitions = count_partitions(gpu);
		if (json_get_bool(gpu, "integrated"))
			apu_memory_bytes += json_get_int(gpu, "vram_bytes", 0);
	}
	table->apu_memory_bytes = apu_memory_bytes;
}

bool sensor_table_read(struct sensor_table *table, struct sensor_files *files, unsigned int flags,
		       struct sample *sample)
{
	struct sensor_pass pass = { table, files, .sample = sample };
	bool with_steady = flags || sample->asleep || !table->steady_is_complete;

	if (flags & SAMPLE_RAS)
		ras_set_due(table->ras);
	if (sensor_files_folder(files) < 0)
		return false;
	if (with_steady) {
		json_object_clear(table->steady);
		table->steady_is_complete = !sample->asleep;
	}
	array_foreach(sensor, rows) {
		bool steady = sensor->flags & STEADY;

		pass.readings = steady ? table->steady : sample->readings;
		if ((with_steady || !steady) && (!sample->asleep || sensor->flags & ON_RECORD))
			sensor->read(&pass, sensor);
	}
	json_object_update(sample->readings, table->steady);
	return pass.has_sign_of_life || !pass.has_failed_sensor;
}

void sensor_table_discard(struct sensor_table *table, const struct sample *sample)
{
	if (sample->read_ras)
		ras_set_due(table->ras);
	table->own_bridges = -1;
	table->steady_is_complete = false;
}
