#include "daemon/inventory/nics.h"

#include "daemon/sysfs.h"
#include "proto/model/field.h"
#include "proto/util/json.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define RDMA_DEVICES "/sys/class/infiniband"
/* Every device's path starts with /sys/devices/. */
#define SLASHES_IN_COMMON 3

/* A device's real path has a part for each bridge above it. NULL if there is no such device. */
static json_t *locate(const char *link)
{
	char path[PATH_MAX], numa_node[32];
	int folder;

	if (!realpath(link, path))
		return NULL;
	folder = sysfs_open_dir(AT_FDCWD, link);
	sysfs_read(folder, "numa_node", numa_node, sizeof(numa_node));
	sysfs_close(folder);
	return json_pack("{so so}", "path", json_text(path), "numa_node", json_text(numa_node));
}

json_t *nics_list(void)
{
	json_t *names = sysfs_list_names(AT_FDCWD, RDMA_DEVICES), *nics = json_array(), *name;
	char link[PATH_MAX];
	size_t i;

	json_array_foreach(names, i, name) {
		json_t *nic;

		snprintf(link, sizeof(link), RDMA_DEVICES "/%s/device", json_string_value(name));
		nic = locate(link);
		if (!nic)
			continue;
		json_object_set(nic, "name", name);
		json_array_append_new(nics, nic);
	}
	json_decref(names);
	return nics;
}

/* 0 for a device on another NUMA node, 1 on the same one, and more for each shared bridge. */
static int measure_nearness(const json_t *gpu, const json_t *nic)
{
	const char *a = json_get_text(gpu, "path"), *b = json_get_text(nic, "path");
	int bridges = -SLASHES_IN_COMMON;

	for (; *a && *a == *b; a++, b++)
		bridges += *a == '/';
	if (bridges > 0)
		return 1 + bridges;
	return json_is(nic, "numa_node", json_get_text(gpu, "numa_node"));
}

json_t *nics_find_nearest(const json_t *nics, const char *pci_address)
{
	json_t *gpu, *nic, *nearest = json_array();
	char link[PATH_MAX];
	int best = 1;
	size_t i;

	snprintf(link, sizeof(link), SYSFS_PCI_DEVICES "/%s", pci_address);
	gpu = json_array_size(nics) ? locate(link) : NULL;
	json_array_foreach(nics, i, nic) {
		int nearness = gpu ? measure_nearness(gpu, nic) : 0;

		if (nearness > best) {
			json_array_clear(nearest);
			best = nearness;
		}
		if (nearness == best)
			json_array_append(nearest, json_object_get(nic, "name"));
	}
	json_decref(gpu);
	return field_from_list(nearest);
}
