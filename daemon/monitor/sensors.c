#include "daemon/monitor/sensors.h"

#include "daemon/monitor/held-files.h"
#include "daemon/sysfs.h"
#include "proto/model/field.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* amdgpu numbers temperatures and clocks up to here, with gaps. */
#define CHANNELS_MAX 3
#define RAS_SUFFIX "_err_count"

struct sensors {
	char pci_address[32];
	char hwmon[32]; /* where it was last found */
	bool has_answered;
	struct held_files files;
};

struct reader {
	struct sensors *sensors;
	struct sample *pass;
	int device, hwmon;
	unsigned int answers; /* from the GPU itself, not the driver's or the bus's records */
};

/*
 * amdgpu has no file for most sensors that a GPU lacks, and these errors for the others. But a
 * GPU whose firmware has died gives them too, for sensors that used to work.
 */
static bool means_unsupported(int error)
{
	return error == -EINVAL || error == -EOPNOTSUPP || error == -ENODATA;
}

static void note_failure(struct reader *reader, const char *file, int error)
{
	if (error == -ENOENT || (reader->pass->error && !means_unsupported(reader->pass->error)))
		return;
	reader->pass->error = error;
	snprintf(reader->pass->failed_file, sizeof(reader->pass->failed_file), "%s", file);
}

/* A link speed has its unit after it, or is "Unknown". */
static json_t *read_value(struct reader *reader, int dir, const char *file,
			  const struct field *field)
{
	char text[64], *end;
	int r = held_files_read(&reader->sensors->files, dir, file, text, sizeof(text));
	uint64_t whole;
	double real;

	if (r > 0 && field->type == TYPE_UINT && text_to_u64(text, 10, &whole))
		return field_from_uint(field, whole);
	real = strtod(text, &end);
	if (r > 0 && field->type == TYPE_REAL && end > text && (!*end || *end == ' ') &&
	    isfinite(real))
		return real || !(field->flags & ZERO_IS_UNKNOWN)
			       ? json_real(field->divisor ? real / field->divisor : real)
			       : NULL;
	if (!text_after(text, "Unknown"))
		note_failure(reader, file, r < 0 ? r : -EBADMSG);
	return NULL;
}

static json_t *read_first(struct reader *reader, const struct field *field)
{
	const char *cursor = field->hwmon, *name;
	json_t *value = NULL;
	char file[64];
	size_t len;

	while (!value && (name = text_next_word(&cursor, ",", &len))) {
		*(char *)mempcpy(file, name, len) = '\0';
		value = read_value(reader, reader->hwmon, file, field);
	}
	return value;
}

static json_t *or_absent(json_t *list)
{
	if (json_array_size(list))
		return list;
	json_decref(list);
	return NULL;
}

/* @field is the reading in a list of {label, reading}. */
static json_t *read_channels(struct reader *reader, const struct field *field)
{
	json_t *list = json_array();

	for (int channel = 1; channel <= CHANNELS_MAX; channel++) {
		char file[32], label[64], *suffix = stpcpy(file, field->hwmon);
		json_t *value, *item;

		*suffix++ = (char)('0' + channel);
		stpcpy(suffix, "_input");
		value = read_value(reader, reader->hwmon, file, field);
		if (!value)
			continue;
		stpcpy(suffix, "_label");
		item = json_object();
		json_put(item, "label",
			 held_files_read(&reader->sensors->files, reader->hwmon, file, label,
					 sizeof(label)) > 0
				 ? json_text(label)
				 : json_textn(file, (size_t)(suffix - file)));
		json_put(item, field->key, value);
		json_array_append_new(list, item);
	}
	return or_absent(list);
}

/* The driver may answer with a sentence, when the block's counters are not ready. */
static json_t *read_block(struct reader *reader, int ras, const char *file, size_t name_len)
{
	static const struct {
		const char *property, *key;
	} counters[] = { { "ue:", "uncorrectable" },
			 { "ce:", "correctable" },
			 { "de:", "deferred" } };
	char text[256];
	int r = held_files_read(&reader->sensors->files, ras, file, text, sizeof(text));
	uint64_t count;
	json_t *block;

	if (r < 0)
		note_failure(reader, file, r);
	if (!sysfs_property(text, "ue:", &count))
		return NULL;
	block = json_object();
	json_put(block, "block", json_textn(file, name_len));
	array_foreach(counter, counters)
		if (sysfs_property(text, counter->property, &count) && count <= INT64_MAX)
			json_put(block, counter->key, json_integer((json_int_t)count));
	return block;
}

static void insert_by_name(json_t *blocks, json_t *block)
{
	size_t i = json_array_size(blocks);

	while (i && strcmp(json_get_text(json_array_get(blocks, i - 1), "block"),
			   json_get_text(block, "block")) > 0)
		i--;
	json_array_insert_new(blocks, i, block);
}

static void add_block(struct reader *reader, int ras, const char *file, json_t *blocks)
{
	const char *suffix = strstr(file, RAS_SUFFIX);
	json_t *block = suffix && !strcmp(suffix, RAS_SUFFIX)
				? read_block(reader, ras, file, (size_t)(suffix - file))
				: NULL;

	if (block)
		insert_by_name(blocks, block);
}

/* Not with readdir(), whose 32 KiB buffer makes malloc slow for all the small values. */
static json_t *read_ecc(struct reader *reader)
{
	int ras = sysfs_open_dir(reader->device, "ras");
	_Alignas(struct dirent64) char entries[2048];
	const struct dirent64 *entry;
	json_t *blocks = json_array();
	ssize_t len;

	while (ras >= 0 && (len = getdents64(ras, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < len; at += entry->d_reclen) {
			entry = (const struct dirent64 *)&entries[at];
			add_block(reader, ras, entry->d_name, blocks);
		}
	}
	sysfs_close(ras);
	return or_absent(blocks);
}

/* The folder's number changes only when the driver binds again. */
static int open_hwmon(struct sensors *sensors, int device)
{
	int hwmon = sysfs_open_dir(device, sensors->hwmon);
	DIR *list = hwmon < 0 ? sysfs_list(device, "hwmon") : NULL;
	const struct dirent *entry;

	while (list && hwmon < 0 && (entry = readdir(list))) {
		if (!text_after(entry->d_name, "hwmon"))
			continue;
		snprintf(sensors->hwmon, sizeof(sensors->hwmon), "hwmon/%s", entry->d_name);
		hwmon = sysfs_open_dir(device, sensors->hwmon);
	}
	if (list)
		closedir(list);
	return hwmon;
}

static json_t *read_field(struct reader *reader, const struct field *field)
{
	if (field->pci)
		return read_value(reader, reader->device, field->pci, field);
	if (field->hwmon)
		return reader->hwmon < 0 ? NULL : read_first(reader, field);
	if (field->members && field->members[1].hwmon)
		return reader->hwmon < 0 ? NULL : read_channels(reader, &field->members[1]);
	return !strcmp(field->key, "ecc") ? read_ecc(reader) : NULL;
}

static void read_fields(struct reader *reader, bool asleep)
{
	for (const struct field *field = status_fields; field->key; field++) {
		json_t *value =
			asleep && !(field->flags & NEVER_WAKES) ? NULL : read_field(reader, field);

		reader->answers += value && !(field->flags & (NEVER_WAKES | FROM_BUS));
		json_put(reader->pass->readings, field->key, value);
	}
}

/* Nearly every other file would wake a sleeping GPU or, on later kernels, be refused. */
static bool is_asleep(struct reader *reader)
{
	char state[32];

	if (held_files_read(&reader->sensors->files, reader->device, "power/runtime_status", state,
			    sizeof(state)) > 0)
		json_put(reader->pass->readings, "power_state", json_text(state));
	return text_after(state, "suspend") || !strcmp(state, "resuming") || sysfs_was_starved();
}

static void read_device(struct reader *reader)
{
	struct sample *pass = reader->pass;
	bool asleep = is_asleep(reader);

	pass->asleep = asleep;
	pass->read_ras = !asleep;
	reader->hwmon = asleep ? -ENOENT : open_hwmon(reader->sensors, reader->device);
	read_fields(reader, asleep);
	sysfs_close(reader->hwmon);
	if (means_unsupported(pass->error) && (reader->answers || !reader->sensors->has_answered))
		pass->error = 0;
	/* It may have dozed off meanwhile. */
	if (pass->error && is_asleep(reader))
		pass->error = 0;
}

struct sensors *sensors_new(const char *pci_address)
{
	struct sensors *sensors = xcalloc(1, sizeof(*sensors));

	snprintf(sensors->pci_address, sizeof(sensors->pci_address), "%s", pci_address);
	return sensors;
}

void sensors_free(struct sensors *sensors)
{
	if (sensors)
		held_files_close(&sensors->files);
	free(sensors);
}

void sensors_set_inventory(struct sensors *sensors UNUSED, const struct inventory *inventory UNUSED)
{
}

void sensors_read(struct sensors *sensors, unsigned int flags, struct sample *out)
{
	struct reader reader = { sensors, .pass = out };
	char path[sizeof(SYSFS_PCI_DEVICES "/") + sizeof(sensors->pci_address)];

	(void)flags;
	*out = (struct sample){ .readings = json_object() };
	stpcpy(stpcpy(path, SYSFS_PCI_DEVICES "/"), sensors->pci_address);
	reader.device = sysfs_open_dir(AT_FDCWD, path);
	if (reader.device < 0)
		note_failure(&reader, "its PCI folder", reader.device);
	else
		read_device(&reader);
	sysfs_close(reader.device);
	sensors->has_answered |= reader.answers > 0;
	out->answered = sysfs_was_starved() || reader.answers || !out->error;
}
