/*
 * Sensor files that stay open, since opening costs more than reading. Each read from the start
 * asks the driver anew, and an open attribute pins neither the device nor the module.
 */
#pragma once

#include <stddef.h>

/* An MI300 has about 30. Any more are opened at each read. */
#define HELD_FILES_MAX 48

/* One GPU's. A zeroed struct holds none. */
struct held_files {
	unsigned int count, next;
	struct held_file {
		int fd;
		char name[28];
	} items[HELD_FILES_MAX];
};

/* Lets all GPUs together keep up to @count files open. At first it is none. */
void held_files_allow(long count);

/* As sysfs_read(). No two of a GPU's files may have the same @name. */
int held_files_read(struct held_files *files, int dir, const char *name, char *text, size_t size);
void held_files_close(struct held_files *files);
