#include "daemon/monitor/pcie.h"

#include "daemon/sysfs.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdlib.h>

#define VENDOR_AMD_GRAPHICS 0x1002
#define VENDOR_AMD 0x1022
/* A switch is two bridges, and a card with two GPUs can have two switches in a row. */
#define OWN_BRIDGES_MAX 4
#define PATH_BYTES 64
#define LANES_MAX 32
#define SPEED_MAX_GT_S 1024

struct link_figure {
	const char *key, *file;
	bool is_speed;
};

/* The name of @file of the device that is @levels above the GPU. */
static const char *above(unsigned int levels, const char *file, char path[PATH_BYTES])
{
	char *end = path;

	while (levels--)
		end = stpcpy(end, "../");
	stpcpy(end, file);
	return path;
}

static bool is_own_bridge(int pci_folder, unsigned int levels)
{
	/* These bridges of Vega 10, MI200 and MI300 have the same vendor as AMD's host bridges. */
	static const uint64_t card_bridges[] = { 0x1470, 0x1471, 0x14c7, 0x1500 };
	uint64_t vendor = 0, device = 0;
	char path[PATH_BYTES];

	sysfs_read_u64(pci_folder, above(levels, "vendor", path), &vendor);
	sysfs_read_u64(pci_folder, above(levels, "device", path), &device);
	array_foreach(known, card_bridges)
		if (vendor == VENDOR_AMD && device == *known)
			return true;
	return vendor == VENDOR_AMD_GRAPHICS;
}

unsigned int pcie_count_own_bridges(int pci_folder)
{
	unsigned int count = 0;

	while (count < OWN_BRIDGES_MAX && is_own_bridge(pci_folder, count + 1))
		count++;
	return count;
}

/* Reads a speed such as "16.0 GT/s PCIe", or a width. It is 0 if unknown, or on failure. */
static int read_figure(struct sensor_files *files, unsigned int levels,
		       const struct link_figure *figure, double *out)
{
	char path[PATH_BYTES], text[32], *end;
	int r = sensor_files_read_text(files, above(levels, figure->file, path), text,
				       sizeof(text));
	double value = strtod(text, &end);

	*out = 0;
	if (r < 0 || text_after(text, "Unknown"))
		return r;
	if (end == text || (*end && *end != ' '))
		return -EBADMSG;
	/* A device that is not on a PCIe link, or is no longer there, has all its bits set. */
	if (value >= 1 && value <= (figure->is_speed ? SPEED_MAX_GT_S : LANES_MAX))
		*out = value;
	return 0;
}

static void put_figure(json_t *readings, const struct link_figure *figure, double value)
{
	if (value)
		json_put(readings, figure->key,
			 figure->is_speed ? json_real(value) : json_integer((json_int_t)value));
}

void pcie_read_link(struct sensor_files *files, unsigned int bridges, json_t *readings)
{
	static const struct link_figure figures[] = {
		{ "pcie_speed_gt_s", "current_link_speed", true },
		{ "pcie_width", "current_link_width", false },
	};

	array_foreach(figure, figures) {
		double value;
		int r = read_figure(files, bridges, figure, &value);

		if (r < 0)
			sensor_files_note_failure(files, figure->file, r);
		put_figure(readings, figure, value);
	}
}

/* A link can be no better than the lesser of its ends. A virtual machine may show only one. */
void pcie_read_limits(struct sensor_files *files, unsigned int bridges, json_t *readings)
{
	static const struct link_figure figures[] = {
		{ "pcie_max_speed_gt_s", "max_link_speed", true },
		{ "pcie_max_width", "max_link_width", false },
	};

	array_foreach(figure, figures) {
		double card, slot;

		read_figure(files, bridges, figure, &card);
		read_figure(files, bridges + 1, figure, &slot);
		put_figure(readings, figure, slot && slot < card ? slot : card);
	}
}

static const struct error_kind {
	const char *key, *file, *total;
} error_kinds[] = {
	{ "aer_correctable", "aer_dev_correctable", "TOTAL_ERR_COR" },
	{ "aer_nonfatal", "aer_dev_nonfatal", "TOTAL_ERR_NONFATAL" },
	{ "aer_fatal", "aer_dev_fatal", "TOTAL_ERR_FATAL" },
};

/* Each end of a link counts the errors that it sees, so the slot's own count is part of the sum. */
static json_t *sum_errors(struct sensor_files *files, unsigned int bridges,
			  const struct error_kind *kind)
{
	char path[PATH_BYTES], text[SYSFS_PAGE];
	uint64_t sum = 0, count;
	bool known = false;

	for (unsigned int levels = 0; levels <= bridges + 1; levels++) {
		sensor_files_read_text(files, above(levels, kind->file, path), text, sizeof(text));
		if (sysfs_property(text, kind->total, &count) && count <= INT64_MAX - sum) {
			sum += count;
			known = true;
		}
	}
	return known ? json_integer((json_int_t)sum) : NULL;
}

void pcie_read_errors(struct sensor_files *files, unsigned int bridges, json_t *readings)
{
	array_foreach(kind, error_kinds)
		json_put(readings, kind->key, sum_errors(files, bridges, kind));
}
