/*
 * Sensor files that stay open, since opening one costs more than reading it. Each read from the
 * start asks the driver anew, and an open file pins neither the device nor the module.
 */
#pragma once

#include <stddef.h>

/*
 * Lets all GPUs together keep up to @count files open. Until this is called, they keep none. It is
 * quickest while the daemon has only one thread.
 */
void held_files_allow(long count);

/* The open files of one GPU. */
struct held_files;

struct held_files *held_files_new(void);
void held_files_free(struct held_files *files);

/* Does what sysfs_read_bytes() does. No two of a GPU's files may have the same @name. */
int held_files_read(struct held_files *files, int dir, const char *name, void *bytes, size_t size);
