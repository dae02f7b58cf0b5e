#include "daemon/monitor/jobs/usage.h"

#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Far above any GPU's memory. The driver's count can fall below zero, and is then near 2^64. */
#define VRAM_BYTES_MAX (INT64_C(1) << 46)

/* Processes and queues end at any time, and their files with them. */
static int ignore_gone(int r)
{
	return r == -ENOENT || r == -ENODEV ? 0 : r;
}

static struct gpu_use *add_gpu(struct usage *usage, uint64_t gpu_id)
{
	for (size_t i = 0; i < usage->count; i++)
		if (usage->gpus[i].gpu_id == gpu_id)
			return &usage->gpus[i];
	usage->gpus = xreallocarray(usage->gpus, usage->count + 1, sizeof(*usage->gpus));
	usage->gpus[usage->count] = (struct gpu_use){ (unsigned int)gpu_id, 0, -1 };
	return &usage->gpus[usage->count++];
}

static int read_vram(struct usage *usage, int dir, const char *name, uint64_t gpu_id)
{
	struct gpu_use *gpu;
	uint64_t bytes;
	int r = sysfs_read_u64(dir, name, &bytes);

	if (r < 0 && r != -EBADMSG)
		return ignore_gone(r);
	if (r == 0 && bytes == 0)
		return 0;
	gpu = add_gpu(usage, gpu_id);
	if (r < 0 || bytes > VRAM_BYTES_MAX || gpu->vram_bytes < 0)
		gpu->vram_bytes = -1;
	else
		gpu->vram_bytes += (int64_t)bytes;
	return 0;
}

static int read_queues(struct usage *usage, int dir)
{
	unsigned int *queues;
	int count = sysfs_list_numbers(dir, "queues", &queues), r = count < 0 ? count : 0;

	for (int i = 0; i < count && ignore_gone(r) == 0; i++) {
		char path[32];
		uint64_t gpu_id;

		snprintf(path, sizeof(path), "queues/%u/gpuid", queues[i]);
		r = sysfs_read_u64(dir, path, &gpu_id);
		if (r == 0)
			add_gpu(usage, gpu_id);
	}
	free(queues);
	return ignore_gone(r);
}

/* Reads the folder of a process, or that of one of its further contexts, which is like it. */
static int read_context(struct usage *usage, int parent, const char *name)
{
	DIR *list = sysfs_list(parent, name);
	const struct dirent *entry;
	int r = 0;

	if (!list)
		return ignore_gone(-errno);
	while (r == 0 && (entry = readdir(list))) {
		const char *id = text_after(entry->d_name, "vram_");
		uint64_t gpu_id;

		if (id && text_to_u64(id, 10, &gpu_id)) {
			r = read_vram(usage, dirfd(list), entry->d_name, gpu_id);
		} else if (text_after(entry->d_name, "context_")) {
			usage->has_contexts = true;
			r = read_context(usage, dirfd(list), entry->d_name);
		}
	}
	if (r == 0)
		r = read_queues(usage, dirfd(list));
	closedir(list);
	return r;
}

int usage_read(struct usage *usage, int dir)
{
	usage->count = 0;
	usage->has_contexts = false;
	return read_context(usage, dir, ".");
}

void usage_read_occupancy(struct usage *usage, int dir)
{
	for (size_t i = 0; i < usage->count; i++) {
		char path[48];
		uint64_t units;

		snprintf(path, sizeof(path), "stats_%u/cu_occupancy", usage->gpus[i].gpu_id);
		if (sysfs_read_u64(dir, path, &units) == 0 && units <= INT_MAX)
			usage->gpus[i].cu_occupancy = (int64_t)units;
	}
}

bool usage_update(struct usage *usage, int parent, const char *name)
{
	for (size_t i = 0; i < usage->count; i++) {
		char path[NAME_MAX + 32];
		uint64_t bytes;

		snprintf(path, sizeof(path), "%s/vram_%u", name, usage->gpus[i].gpu_id);
		if (sysfs_read_u64(parent, path, &bytes) < 0 || !bytes || bytes > VRAM_BYTES_MAX)
			return false;
		usage->gpus[i].vram_bytes = (int64_t)bytes;
		usage->gpus[i].cu_occupancy = -1;
	}
	return usage->count && !usage->has_contexts;
}

void usage_free(struct usage *usage)
{
	free(usage->gpus);
	*usage = (struct usage){ 0 };
}
