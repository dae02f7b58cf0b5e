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

/* Reads a speed such as "16.0 GT/s PCIe", or a width. Returns 0 if it is unknown. */
static double read_figure(struct sensor_files *files, unsigned int levels, const char *file,
			  double max)
{
	char path[PATH_BYTES], text[32], *end;
	int r = sensor_files_read_text(files, above(levels, file, path), text, sizeof(text));
	double value = strtod(text, &end);

	if (r >= 0 && text_after(text, "Unknown"))
		return 0;
	if (r >= 0 && (end == text || (*end && *end != ' ')))
		r = -EBADMSG;
	if (r < 0)
		sensor_files_note_failure(files, file, r);
	/* A device that is not on a PCIe link, or is no longer there, has all its bits set. */
	return r >= 0 && value > 0 && value <= max ? value : 0;
}

/* A link can be no better than the lesser of its ends. A virtual machine may show only one. */
static double read_maximum(struct sensor_files *files, unsigned int bridges, const char *file,
			   double max)
{
	double card = read_figure(files, bridges, file, max);
	double slot = read_figure(files, bridges + 1, file, max);

	return slot && slot < card ? slot : card;
}

static json_t *describe_speed(double speed)
{
	return speed ? json_real(speed) : NULL;
}

static json_t *describe_width(double lanes)
{
	return lanes ? json_integer((json_int_t)lanes) : NULL;
}

void pcie_read_link(struct sensor_files *files, unsigned int bridges, json_t *readings)
{
	json_put(readings, "pcie_speed_gt_s",
		 describe_speed(read_figure(files, bridges, "current_link_speed", SPEED_MAX_GT_S)));
	json_put(readings, "pcie_width",
		 describe_width(read_figure(files, bridges, "current_link_width", LANES_MAX)));
	json_put(readings, "pcie_max_speed_gt_s",
		 describe_speed(read_maximum(files, bridges, "max_link_speed", SPEED_MAX_GT_S)));
	json_put(readings, "pcie_max_width",
		 describe_width(read_maximum(files, bridges, "max_link_width", LANES_MAX)));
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
