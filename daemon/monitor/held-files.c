#include "daemon/monitor/held-files.h"

#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/wire/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A pass reads about 40 files of a GPU. Any past this number are opened at each read. */
#define HELD_FILES_MAX 56

struct held_file {
	int fd;
	char name[36];
};

struct held_files {
	unsigned int count;
	unsigned int last_found;
	struct held_file items[HELD_FILES_MAX];
};

static atomic_long spare_descriptors;

/*
 * Once a process has threads, the kernel stops all their opens for an RCU grace period each time
 * that it grows the table of descriptors. In the first round that would look like slow sensors.
 */
static void grow_descriptor_table(long count)
{
	sysfs_close(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, (int)count));
}

void held_files_allow(long count)
{
	spare_descriptors = count;
	grow_descriptor_table(MIN(count, (long)GPUS_MAX * HELD_FILES_MAX));
}

struct held_files *held_files_new(void)
{
	return xcalloc(1, sizeof(struct held_files));
}

/* Each pass reads in the same order, so the file after the last one is nearly always right. */
static struct held_file *find_held(struct held_files *files, const char *name)
{
	for (unsigned int i = 0; i < files->count; i++) {
		files->last_found = (files->last_found + 1) % files->count;
		if (!strcmp(files->items[files->last_found].name, name))
			return &files->items[files->last_found];
	}
	return NULL;
}

static int hold(struct held_files *files, int dir, const char *name, struct held_file **out)
{
	struct held_file *file = &files->items[files->count];

	if (files->count == HELD_FILES_MAX || strlen(name) >= sizeof(file->name))
		return -ENOSPC;
	file->fd = --spare_descriptors >= 0 ? sysfs_open(dir, name) : -ENOSPC;
	if (file->fd < 0) {
		spare_descriptors++;
		return file->fd;
	}
	stpcpy(file->name, name);
	files->count++;
	*out = file;
	return 0;
}

static void release(struct held_files *files, struct held_file *file)
{
	close(file->fd);
	*file = files->items[--files->count];
	spare_descriptors++;
}

void held_files_free(struct held_files *files)
{
	while (files->count)
		release(files, files->items);
	free(files);
}

/*
 * Returns -ENODEV if the file has been removed. sysfs says so itself, but a copy of it on another
 * file system shows that only by its link count.
 */
static int read_held(const struct held_file *file, void *bytes, size_t size)
{
	ssize_t len = pread(file->fd, bytes, size, 0);
	int r = len < 0 ? -errno : (int)len;
	struct stat status;

	return fstat(file->fd, &status) < 0 || !status.st_nlink ? -ENODEV : r;
}

int held_files_read(struct held_files *files, int dir, const char *name, void *bytes, size_t size)
{
	struct held_file *file = find_held(files, name);

	if (!file && hold(files, dir, name, &file) == -ENOENT)
		return -ENOENT;
	if (file) {
		int r = read_held(file, bytes, size);

		if (r != -ENODEV)
			return r;
		release(files, file);
	}
	return sysfs_read_bytes(dir, name, bytes, size);
}
