#include "daemon/inventory/scan.h"

#include "daemon/inventory/kfd.h"
#include "daemon/inventory/pci.h"
#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/hash.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define MODULE "/sys/module/amdgpu"
/* A scan that the driver's changes overtook is taken again, but not for ever. */
#define ATTEMPTS_MAX 3

static int access_error(const char *path)
{
	return access(path, R_OK | W_OK) < 0 ? errno : 0;
}

static uint64_t hash_file(int dir, const char *path)
{
	char text[64];
	int r = sysfs_read(dir, path, text, sizeof(text));

	return hash_bytes(text, strlen(text)) + (uint64_t)r;
}

static uint64_t hash_node(int nodes, const char *name)
{
	char path[NAME_MAX + sizeof("/gpu_id")];

	stpcpy(stpcpy(path, name), "/gpu_id");
	return hash_file(nodes, path);
}

static uint64_t hash_device(int dir UNUSED, const char *name)
{
	char path[NAME_MAX + sizeof("/dev/dri/")];

	stpcpy(stpcpy(path, "/dev/dri/"), name);
	return *name == 'r' ? (uint64_t)access_error(path) : 0;
}

/* A folder that the kernel removes and makes again has a new inode number, so a reload shows. */
static uint64_t hash_folder(const char *path, uint64_t (*hash_entry)(int dir, const char *name))
{
	DIR *list = sysfs_list(AT_FDCWD, path);
	const struct dirent *entry;
	uint64_t sum = 1;

	if (!list)
		return 0;
	while ((entry = readdir(list))) {
		uint64_t parts[] = { hash_bytes(entry->d_name, strlen(entry->d_name)), entry->d_ino,
				     0 };

		if (*entry->d_name == '.')
			continue;
		if (hash_entry)
			parts[2] = hash_entry(dirfd(list), entry->d_name);
		sum += hash_bytes(parts, sizeof(parts));
	}
	closedir(list);
	return sum;
}

uint64_t scan_fingerprint(enum scan_depth depth)
{
	struct utsname system;
	uint64_t parts[] = {
		hash_file(AT_FDCWD, SYSFS_KFD_TOPOLOGY "/generation_id"),
		hash_folder(SYSFS_KFD_TOPOLOGY "/nodes", depth == SCAN_DEEP ? hash_node : NULL),
		hash_file(AT_FDCWD, MODULE "/initstate"),
		hash_folder(SYSFS_PCI_DEVICES, NULL),
		hash_folder("/sys/bus/pci/drivers/amdgpu", NULL),
		hash_folder("/sys/class/infiniband", NULL),
		hash_folder("/dev/dri", depth == SCAN_DEEP ? hash_device : NULL),
		(uint64_t)access_error(KFD_DEVICE),
		uname(&system) < 0 ? 0 : hash_bytes(system.nodename, strlen(system.nodename)),
	};

	return hash_bytes(parts, sizeof(parts));
}

static void check_access(const char *path, struct device_access *out)
{
	struct group entry, *found = NULL;
	char room[16384];
	struct stat st;

	out->error = path ? access_error(path) : ENOENT;
	if (!out->error || !path || stat(path, &st) < 0)
		return;
	getgrgid_r(st.st_gid, &entry, room, sizeof(room), &found);
	if (found)
		snprintf(out->group, sizeof(out->group), "%s", found->gr_name);
	else
		snprintf(out->group, sizeof(out->group), "%u", st.st_gid);
}

/* The module has a version of its own only if it is AMD's DKMS build. */
static void read_driver(struct scan *scan)
{
	char state[32], version[128];
	struct utsname system;

	sysfs_read(AT_FDCWD, MODULE "/initstate", state, sizeof(state));
	scan->driver_in_flux = *state && strcmp(state, "live") != 0;
	if ((!*state && !scan->has_topology) || uname(&system) < 0)
		return;
	sysfs_read(AT_FDCWD, MODULE "/version", version, sizeof(version));
	scan->driver = json_pack("{ss so so}", "name", "amdgpu", "version",
				 json_text(*version ? version : system.release), "kernel",
				 json_text(system.release));
}

struct scan *scan_new_empty(void)
{
	struct scan *scan = xcalloc(1, sizeof(*scan));

	scan->gpus = json_array();
	return scan;
}

static struct scan *scan_once(void)
{
	struct scan *scan = scan_new_empty();
	const json_t *gpu;
	int topology, r;
	size_t i;

	scan->fingerprint = scan_fingerprint(SCAN_DEEP);
	topology = sysfs_open_dir(AT_FDCWD, SYSFS_KFD_TOPOLOGY);
	r = topology < 0 ? topology : kfd_scan(topology, scan->gpus, &scan->links);
	scan->has_topology = r >= 0;
	scan->has_dxg = access(DXG_DEVICE, F_OK) == 0;
	scan->incomplete = r > 0;
	sysfs_close(topology);
	scan->cards = pci_scan_cards();
	scan->incomplete |= pci_describe_gpus(scan->gpus, scan->cards);
	read_driver(scan);
	check_access(KFD_DEVICE, &scan->kfd);
	scan->render_nodes = xcalloc(json_array_size(scan->gpus), sizeof(*scan->render_nodes));
	json_array_foreach(scan->gpus, i, gpu)
		check_access(json_get_text(gpu, "render_node"), &scan->render_nodes[i]);
	return scan;
}

struct scan *scan_take(void)
{
	struct scan *scan = NULL;

	sysfs_was_starved();
	for (int attempt = 0; attempt < ATTEMPTS_MAX; attempt++) {
		scan_free(scan);
		scan = scan_once();
		if (scan->fingerprint == scan_fingerprint(SCAN_DEEP))
			break;
	}
	if (!sysfs_was_starved())
		return scan;
	scan_free(scan);
	return NULL;
}

void scan_fill_gaps(struct scan *scan, const struct scan *earlier)
{
	json_t *by_identity = scan_index_by_identity(earlier->gpus), *gpu;
	size_t i;

	json_array_foreach(scan->gpus, i, gpu) {
		char *identity = scan_identify(gpu);

		json_object_update_missing(gpu, json_object_get(by_identity, identity));
		free(identity);
	}
	json_decref(by_identity);
}

void scan_free(struct scan *scan)
{
	if (!scan)
		return;
	json_decref(scan->gpus);
	json_decref(scan->links);
	json_decref(scan->driver);
	json_decref(scan->cards);
	free(scan->render_nodes);
	free(scan);
}

bool scan_is_withheld(const struct scan *scan, size_t position)
{
	int error = (int)json_get_int(json_array_get(scan->gpus, position), "read_error",
				      scan->render_nodes[position].error);

	return scan->is_clients && (error == EPERM || error == ENOENT);
}

char *scan_identify(const json_t *gpu)
{
	static const char *const keys[] = { "pci_address", "partition",	 "gpu_id",     "chip_id",
					    "bdfid",	   "vram_bytes", "render_node" };
	struct buffer name = { 0 };

	array_foreach(key, keys)
		buffer_add_json_member(&name, *key, json_object_get(gpu, *key));
	return buffer_text(&name);
}

json_t *scan_index_by_identity(const json_t *gpus)
{
	json_t *index = json_object(), *gpu;
	size_t i;

	json_array_foreach(gpus, i, gpu) {
		char *identity = scan_identify(gpu);

		if (json_object_get(gpu, "kfd_node"))
			json_object_set(index, identity, gpu);
		free(identity);
	}
	return index;
}
