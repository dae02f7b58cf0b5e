/*
 * KFD's topology, as the contents of the files below with a form feed between them. Whatever they
 * hold, the daemon must get an inventory that it can serve.
 */
#include "fuzz.h"
#include "node.h"

#include "daemon/inventory/kfd.h"
#include "daemon/inventory/merge.h"
#include "proto/util/alloc.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const paths[] = {
	"nodes/1/properties",
	"nodes/1/gpu_id",
	"nodes/1/mem_banks/0/properties",
	"nodes/1/mem_banks/1/properties",
	"nodes/1/io_links/0/properties",
	"nodes/1/p2p_links/0/properties",
	"nodes/2/properties",
	"nodes/2/io_links/0/properties",
};

static char *folder;
static int topology, files[ARRAY_SIZE(paths)];

static int remove_entry(const char *path, const struct stat *st UNUSED, int type UNUSED,
			struct FTW *position UNUSED)
{
	return remove(path);
}

static void remove_folder(void)
{
	nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static int create(const char *path)
{
	for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
		char *parent = xstrndup(path, (size_t)(slash - path));

		mkdirat(topology, parent, 0700);
		free(parent);
	}
	return openat(topology, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
}

static void make_folder(void)
{
	const char *parent = getenv("TMPDIR");

	if (asprintf(&folder, "%s/gpuinfo-fuzz-XXXXXX", parent ? parent : P_tmpdir) < 0 ||
	    !mkdtemp(folder))
		abort();
	atexit(remove_folder);
	topology = open(folder, O_DIRECTORY | O_CLOEXEC);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		files[i] = create(paths[i]);
}

static void write_files(const uint8_t *data, size_t size)
{
	array_foreach(file, files) {
		const uint8_t *end = memchr(data, '\f', size);
		size_t len = end ? (size_t)(end - data) : size;

		if (pwrite(*file, data, len, 0) < 0 || ftruncate(*file, (off_t)len) < 0)
			abort();
		data += len + !!end;
		size -= len + !!end;
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct scan *scan = scan_new_empty();
	json_t *instance = json_string("fuzz");
	struct probe_results results = { 0 };
	struct inventory *inventory = NULL;
	struct error err;

	if (!folder)
		make_folder();
	write_files(data, size);
	scan->has_topology = kfd_scan(topology, scan->gpus, &scan->links) >= 0;
	assert(scan->has_topology);
	scan->cards = json_object();
	scan->render_nodes = xcalloc(json_array_size(scan->gpus), sizeof(*scan->render_nodes));
	inventory_new(merge_inventory(scan, &results, instance), &inventory, &err);
	assert(inventory);
	ask_everything(inventory);
	inventory_unref(inventory);
	json_decref(instance);
	scan_free(scan);
	return 0;
}
