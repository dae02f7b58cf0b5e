#include "daemon/inventory/pci.h"

#include "daemon/inventory/pci-files.h"
#include "daemon/sysfs.h"
#include "proto/model/inventory.h"
#include "proto/util/json.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define VENDOR_AMD_GRAPHICS 0x1002
#define CLASS_DISPLAY 0x03
#define CLASS_ACCELERATOR 0x12

bool pci_gpu_is_instinct(const json_t *cards, const json_t *gpu)
{
	const char *address = json_get_text(gpu, "pci_address");

	return chip_is_instinct(json_get_int(gpu, "chip_id", 0)) ||
	       (address && json_get_bool(json_object_get(cards, address), "instinct"));
}

/* The name of the card's driver as a JSON string, or NULL if it has none. */
static json_t *read_driver(const char *address)
{
	char link[PATH_MAX], driver[PATH_MAX] = "";

	snprintf(link, sizeof(link), SYSFS_PCI_DEVICES "/%s/driver", address);
	return readlink(link, driver, sizeof(driver) - 1) > 0 ? json_text(basename(driver)) : NULL;
}

bool pci_has_other_driver(const json_t *card)
{
	return json_object_get(card, "driver") && !json_is(card, "driver", "amdgpu");
}

bool pci_drivers_changed(const json_t *cards)
{
	const char *address;
	bool changed = false;
	json_t *card;

	json_object_foreach((json_t *)cards, address, card) {
		json_t *before = json_object_get(card, "driver"), *now;

		if (json_is(card, "driver", "amdgpu"))
			continue;
		now = read_driver(address);
		changed |= (before || now) && !json_equal(before, now);
		json_decref(now);
	}
	return changed;
}

static json_t *read_card(int device, const char *address)
{
	uint64_t vendor, class, chip_id = 0;
	json_t *card;

	if (sysfs_read_u64(device, "vendor", &vendor) < 0 || vendor != VENDOR_AMD_GRAPHICS ||
	    sysfs_read_u64(device, "class", &class) < 0 ||
	    (class >> 16 != CLASS_DISPLAY && class >> 16 != CLASS_ACCELERATOR))
		return NULL;
	sysfs_read_u64(device, "device", &chip_id);
	/* Only Instinct cards call themselves accelerators, which covers those newer than us. */
	card = json_pack("{sb}", "instinct",
			 class >> 16 == CLASS_ACCELERATOR || chip_is_instinct((uint16_t)chip_id));
	json_put(card, "driver", read_driver(address));
	return card;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

json_t *pci_scan_cards(void)
{
	DIR *bus = sysfs_list(AT_FDCWD, SYSFS_PCI_DEVICES);
	json_t *cards = json_object();
	struct buffer names = { 0 };
	const struct dirent *entry;
	char name[32];

	if (!bus)
		return cards;
	while ((entry = readdir(bus)))
		if (*entry->d_name != '.' &&
		    snprintf(name, sizeof(name), "%s", entry->d_name) < (int)sizeof(name))
			buffer_add(&names, name, sizeof(name));
	qsort(buffer_text(&names), names.len / sizeof(name), sizeof(name), compare_names);
	for (size_t offset = 0; offset < names.len; offset += sizeof(name)) {
		int device = sysfs_open_dir(dirfd(bus), names.data + offset);

		json_put(cards, names.data + offset,
			 device < 0 ? NULL : read_card(device, names.data + offset));
		sysfs_close(device);
	}
	closedir(bus);
	buffer_free(&names);
	return cards;
}

/* KFD puts a partition's number where the PCI function belongs, unless that is a real function. */
static void split_location(json_t *gpu, const json_t *cards)
{
	const char *location = json_get_text(gpu, "pci_address");
	size_t last = strlen(location) - 1;

	if (location[last] == '0' || json_object_get(cards, location))
		return;
	json_put(gpu, "partition", json_integer(location[last] - '0'));
	json_put(gpu, "pci_address", json_sprintf("%.*s0", (int)last, location));
}

static bool is_partitioned(const json_t *gpus, const json_t *gpu)
{
	const char *mode = json_get_text(gpu, "compute_partition_mode");
	const json_t *sibling;
	size_t i;

	json_array_foreach(gpus, i, sibling)
		if (sibling != gpu &&
		    json_is(sibling, "pci_address", json_get_text(gpu, "pci_address")))
			return true;
	return mode && strcmp(mode, "SPX") != 0;
}

bool pci_describe_gpus(json_t *gpus, const json_t *cards)
{
	json_t *files = json_object(), *gpu;
	bool incomplete;
	size_t i;

	json_array_foreach(gpus, i, gpu) {
		if (!json_object_get(gpu, "pci_address"))
			continue;
		split_location(gpu, cards);
		json_put(files, json_get_text(gpu, "pci_address"), json_object());
	}
	incomplete = pci_files_read(files);
	json_array_foreach(gpus, i, gpu) {
		json_object_update(gpu, json_object_get(files, json_get_text(gpu, "pci_address")));
		if (!json_object_get(gpu, "partition") && is_partitioned(gpus, gpu))
			json_put(gpu, "partition", json_integer(0));
	}
	json_decref(files);
	return incomplete;
}
