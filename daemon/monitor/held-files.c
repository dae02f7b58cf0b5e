#include "daemon/monitor/held-files.h"

#include "daemon/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static atomic_long spare_descriptors;

void held_files_allow(long count)
{
	spare_descriptors = count;
}

/* Each pass asks in the same order, so the first guess is nearly always right. */
static struct held_file *find_held(struct held_files *files, const char *name)
{
	for (unsigned int i = 0; i < files->count; i++) {
		files->next = (files->next + 1) % files->count;
		if (!strcmp(files->items[files->next].name, name))
			return &files->items[files->next];
	}
	return NULL;
}

static int hold(struct held_files *files, int dir, const char *name, struct held_file **out)
{
	struct held_file *file = &files->items[files->count];

	if (files->count == HELD_FILES_MAX || strlen(name) >= sizeof(file->name))
		return -ENOSPC;
	errno = ENOSPC;
	file->fd = --spare_descriptors >= 0 ? openat(dir, name, O_RDONLY | O_CLOEXEC) : -1;
	if (file->fd < 0) {
		spare_descriptors++;
		return -errno;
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

void held_files_close(struct held_files *files)
{
	while (files->count)
		release(files, files->items);
}

/* sysfs says ENODEV of a removed file. A copy of it on another file system does not. */
static int read_held(const struct held_file *file, char *text, size_t size)
{
	struct stat status;
	ssize_t len = pread(file->fd, text, size - 1, 0);
	int r = len < 0 ? -errno : 0;

	if (fstat(file->fd, &status) < 0 || !status.st_nlink)
		r = -ENODEV;
	if (r == 0)
		return sysfs_end_text(text, (size_t)len);
	*text = '\0';
	return r;
}

int held_files_read(struct held_files *files, int dir, const char *name, char *text, size_t size)
{
	struct held_file *file = find_held(files, name);
	int r;

	*text = '\0';
	if (!file && hold(files, dir, name, &file) == -ENOENT)
		return -ENOENT;
	r = file ? read_held(file, text, size) : -ENODEV;
	if (r != -ENODEV)
		return r;
	if (file)
		release(files, file);
	return sysfs_read(dir, name, text, size);
}
