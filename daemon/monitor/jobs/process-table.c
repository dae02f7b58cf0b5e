#include "daemon/monitor/jobs/process-table.h"

#include "daemon/monitor/jobs/owner.h"
#include "daemon/monitor/jobs/usage.h"
#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

/* Asking for a user's name may mean asking a server. */
#define USER_NAMES_KEPT_MS (5 * 60 * 1000)

struct process {
	pid_t pid;
	ino_t inode;	      /* of its folder. A new process with the same PID gets another */
	unsigned int periods; /* the quick scans that have seen it */
	struct owner owner;
	struct process_usage usage;
};

struct process_table {
	struct process *processes; /* by PID */
	size_t count;
	json_t *user_names;
	int64_t user_names_since_ms;
};

struct process_table *process_table_new(void)
{
	struct process_table *table = xcalloc(1, sizeof(*table));

	table->user_names = json_object();
	return table;
}

static void forget_processes(struct process_table *table)
{
	for (size_t i = 0; i < table->count; i++)
		usage_free(&table->processes[i].usage);
	free(table->processes);
}

void process_table_free(struct process_table *table)
{
	forget_processes(table);
	json_decref(table->user_names);
	free(table);
}

static int compare_pids(const void *left, const void *right)
{
	return ((const struct process *)left)->pid - ((const struct process *)right)->pid;
}

/* Moves what is known of the same folder into @process. */
static void recall(struct process_table *table, struct process *process)
{
	struct process *known = table->count ? bsearch(process, table->processes, table->count,
						       sizeof(*known), compare_pids)
					     : NULL;

	if (known && known->inode == process->inode) {
		*process = *known;
		known->usage = (struct process_usage){ 0 };
	}
}

static void list_processes(struct process_table *table, DIR *list)
{
	struct buffer found = { 0 };
	const struct dirent *entry;
	uint64_t pid;

	while ((entry = readdir(list))) {
		struct process process = { .inode = entry->d_ino };

		if (!text_to_u64(entry->d_name, 10, &pid) || pid > INT32_MAX)
			continue;
		process.pid = (pid_t)pid;
		recall(table, &process);
		buffer_add(&found, &process, sizeof(process));
	}
	forget_processes(table);
	table->processes = (struct process *)buffer_text(&found);
	table->count = found.len / sizeof(*table->processes);
	qsort(table->processes, table->count, sizeof(*table->processes), compare_pids);
}

static bool is_full_read_due(struct process *process, enum scan_depth depth)
{
	return depth == SCAN_FULL || process->periods++ % FULL_READ_PERIODS == 0;
}

/*
 * The owner is read while the folder is open, and before the usage. If the PID changes hands in
 * between, the usage is gone, and the process is not listed.
 */
static int read_process(struct process *process, int parent, enum scan_depth depth, bool host_pids)
{
	bool full = is_full_read_due(process, depth);
	char name[16];
	DIR *folder;
	int r = 0;

	snprintf(name, sizeof(name), "%d", (int)process->pid);
	if (!full && usage_update(&process->usage, parent, name))
		return 0;
	folder = sysfs_list(parent, name);
	if (!folder) {
		process->usage.count = 0;
		return errno == ENOENT ? 0 : -errno;
	}
	if (host_pids && full)
		r = owner_update(&process->owner, process->pid, dirfd(folder));
	if (r == 0)
		r = usage_read(&process->usage, folder);
	if (r == 0 && depth == SCAN_FULL)
		usage_read_occupancy(&process->usage, dirfd(folder));
	closedir(folder);
	return r;
}

static json_t *describe_use(const struct gpu_use *use, const json_t *gpu)
{
	json_t *entry = json_object();

	json_put(entry, "index", json_copy(json_object_get(gpu, "index")));
	json_put(entry, "pci_address", json_copy(json_object_get(gpu, "pci_address")));
	if (use->vram_bytes >= 0)
		json_put(entry, "vram_bytes", json_integer(use->vram_bytes));
	if (use->cu_occupancy >= 0)
		json_put(entry, "cu_occupancy", json_integer(use->cu_occupancy));
	return entry;
}

/* Appends the process to @list, unless it uses none of @gpus. */
static void describe_process(struct process_table *table, const struct process *process,
			     const json_t *gpus, json_t *list)
{
	json_t *used = json_array(), *entry;
	const json_t *gpu;
	size_t i;

	json_array_foreach(gpus, i, gpu) {
		json_int_t gpu_id = json_get_int(gpu, "gpu_id", 0);

		for (size_t k = 0; k < process->usage.count; k++)
			if (process->usage.gpus[k].gpu_id == gpu_id)
				json_array_append_new(used,
						      describe_use(&process->usage.gpus[k], gpu));
	}
	if (!json_array_size(used)) {
		json_decref(used);
		return;
	}
	entry = json_object();
	json_put(entry, "pid", json_integer(process->pid));
	owner_describe(&process->owner, table->user_names, entry);
	json_put(entry, "gpus", used);
	json_array_append_new(list, entry);
}

static int read_processes(struct process_table *table, enum scan_depth depth)
{
	DIR *list = sysfs_list(AT_FDCWD, KFD_PROCESSES);
	bool host_pids;
	int r = 0;

	if (!list)
		return -errno;
	list_processes(table, list);
	host_pids = table->count && procfs_has_host_pids();
	for (size_t i = 0; i < table->count && r == 0; i++)
		r = read_process(&table->processes[i], dirfd(list), depth, host_pids);
	/* What a failed scan has read in part is no base for a quick one. */
	for (size_t i = 0; i < table->count && r < 0; i++)
		table->processes[i].periods = 0;
	closedir(list);
	return r;
}

int process_table_scan(struct process_table *table, enum scan_depth depth, const json_t *gpus,
		       json_t **processes)
{
	/* Without GPUs there may be no driver either, and so no folder. */
	int r = json_array_size(gpus) ? read_processes(table, depth) : 0;

	if (r < 0)
		return r;
	if (clock_now_ms() - table->user_names_since_ms > USER_NAMES_KEPT_MS) {
		json_object_clear(table->user_names);
		table->user_names_since_ms = clock_now_ms();
	}
	*processes = json_array();
	for (size_t i = 0; i < table->count; i++)
		describe_process(table, &table->processes[i], gpus, *processes);
	return 0;
}
