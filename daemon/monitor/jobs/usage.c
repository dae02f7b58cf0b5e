#include "daemon/monitor/jobs/usage.h"

#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Far above any GPU's memory. The driver's count can fall below zero, and is then near 2^64. */
#define VRAM_BYTES_MAX (INT64_C(1) << 46)
/*
 * On an APU, the driver subtracts all GTT memory that is freed, even what it never added. From
 * ROCm 6.4, hsa_init frees one such page on every GPU, so this is the count on an unused one.
 */
#define VRAM_BYTES_AFTER_INIT ((uint64_t)-4096)

struct known_queue {
	ino_t inode; /* of its folder; 0 if its GPU is not known */
	uint64_t gpu_id;
};

/* Processes and queues end at any time, and their files with them. */
static int ignore_gone(int r)
{
	return r == -ENOENT || r == -ENODEV ? 0 : r;
}

static struct gpu_use *add_gpu(struct process_usage *usage, uint64_t gpu_id)
{
	for (size_t i = 0; i < usage->count; i++)
		if (usage->gpus[i].gpu_id == gpu_id)
			return &usage->gpus[i];
	usage->gpus = xreallocarray(usage->gpus, usage->count + 1, sizeof(*usage->gpus));
	usage->gpus[usage->count] = (struct gpu_use){ (unsigned int)gpu_id, 0, -1 };
	return &usage->gpus[usage->count++];
}

static int read_vram_bytes(int dir, const char *path, uint64_t *bytes)
{
	int r = sysfs_read_u64(dir, path, bytes);

	if (r == 0 && *bytes == VRAM_BYTES_AFTER_INIT)
		*bytes = 0;
	return r == 0 && *bytes > VRAM_BYTES_MAX ? -EBADMSG : r;
}

static int read_vram(struct process_usage *usage, int dir, const char *name, uint64_t gpu_id)
{
	struct gpu_use *gpu;
	uint64_t bytes;
	int r = read_vram_bytes(dir, name, &bytes);

	if (r < 0 && r != -EBADMSG)
		return ignore_gone(r);
	if (r == 0 && bytes == 0)
		return 0;
	gpu = add_gpu(usage, gpu_id);
	if (r < 0 || gpu->vram_bytes < 0)
		gpu->vram_bytes = -1;
	else
		gpu->vram_bytes += (int64_t)bytes;
	return 0;
}

/* Folders are listed in the same order each time, so a known queue is found by its position. */
static int read_queue(struct process_usage *usage, int dir, const struct dirent *entry)
{
	char path[NAME_MAX + sizeof("/gpuid")];
	struct known_queue *queue;

	if (usage->queue_count == usage->queues_known) {
		usage->queues = xreallocarray(usage->queues, ++usage->queues_known, sizeof(*queue));
		usage->queues[usage->queue_count] = (struct known_queue){ 0 };
	}
	queue = &usage->queues[usage->queue_count++];
	if (queue->inode != entry->d_ino) {
		int r;

		stpcpy(stpcpy(path, entry->d_name), "/gpuid");
		r = sysfs_read_u64(dir, path, &queue->gpu_id);
		queue->inode = r < 0 ? 0 : entry->d_ino;
		if (r < 0)
			return ignore_gone(r);
	}
	add_gpu(usage, queue->gpu_id);
	return 0;
}

static int read_queues(struct process_usage *usage, int dir)
{
	DIR *list = sysfs_list(dir, "queues");
	const struct dirent *entry;
	int r = 0;

	if (!list)
		return ignore_gone(-errno);
	while (r == 0 && (entry = readdir(list)))
		if (*entry->d_name != '.')
			r = read_queue(usage, dirfd(list), entry);
	closedir(list);
	return r;
}

static int read_folder(struct process_usage *usage, DIR *folder);

/* A further context has a folder like that of its process. */
static int read_context(struct process_usage *usage, int parent, const char *name)
{
	DIR *folder = sysfs_list(parent, name);
	int r;

	if (!folder)
		return ignore_gone(-errno);
	usage->has_contexts = true;
	r = read_folder(usage, folder);
	closedir(folder);
	return r;
}

static int read_folder(struct process_usage *usage, DIR *folder)
{
	const struct dirent *entry;
	int r = 0;

	while (r == 0 && (entry = readdir(folder))) {
		const char *id = text_after(entry->d_name, "vram_");
		uint64_t gpu_id;

		if (id && text_to_u64(id, 10, &gpu_id))
			r = read_vram(usage, dirfd(folder), entry->d_name, gpu_id);
		else if (text_after(entry->d_name, "context_"))
			r = read_context(usage, dirfd(folder), entry->d_name);
	}
	return r < 0 ? r : read_queues(usage, dirfd(folder));
}

static nlink_t count_links(int dir, const char *path)
{
	struct stat status;

	return fstatat(dir, path, &status, 0) < 0 ? 0 : status.st_nlink;
}

int usage_read(struct process_usage *usage, DIR *folder)
{
	usage->count = usage->queue_count = 0;
	usage->has_contexts = false;
	usage->queue_links = count_links(dirfd(folder), "queues");
	return read_folder(usage, folder);
}

void usage_read_occupancy(struct process_usage *usage, int dir)
{
	for (size_t i = 0; i < usage->count; i++) {
		char path[48];
		uint64_t units;

		snprintf(path, sizeof(path), "stats_%u/cu_occupancy", usage->gpus[i].gpu_id);
		if (sysfs_read_u64(dir, path, &units) == 0 && units <= INT_MAX)
			usage->gpus[i].cu_occupancy = (int64_t)units;
	}
}

bool usage_update(struct process_usage *usage, int parent, const char *name)
{
	char path[NAME_MAX + 32];

	snprintf(path, sizeof(path), "%s/queues", name);
	if (!usage->count || usage->has_contexts || count_links(parent, path) != usage->queue_links)
		return false;
	for (struct gpu_use *gpu = usage->gpus; gpu < usage->gpus + usage->count; gpu++) {
		uint64_t bytes;

		snprintf(path, sizeof(path), "%s/vram_%u", name, gpu->gpu_id);
		/* Whether a GPU whose memory has all been freed is in use depends on the queues. */
		if (read_vram_bytes(parent, path, &bytes) < 0 || (!bytes && gpu->vram_bytes))
			return false;
		*gpu = (struct gpu_use){ gpu->gpu_id, (int64_t)bytes, -1 };
	}
	return true;
}

void usage_free(struct process_usage *usage)
{
	free(usage->gpus);
	free(usage->queues);
	*usage = (struct process_usage){ 0 };
}
