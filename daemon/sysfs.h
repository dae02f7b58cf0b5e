/* Small files in sysfs and /proc. Any of these can block, so none is called on the event loop. */
#pragma once

#include "proto/util/buffer.h"

#include <dirent.h>
#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SYSFS_PAGE 4096
#define SYSFS_PCI_DEVICES "/sys/bus/pci/devices"
#define SYSFS_KFD_TOPOLOGY "/sys/class/kfd/kfd/topology"

/* @dir is a folder's descriptor or AT_FDCWD. All give a negative errno, or NULL with errno set. */
int sysfs_open(int dir, const char *path);
int sysfs_open_dir(int dir, const char *path);
DIR *sysfs_list(int dir, const char *path);
void sysfs_close(int fd); /* accepts a negative errno */

/* Reads up to @size bytes with one read, which is all that sysfs needs. Returns their number. */
int sysfs_read_bytes(int dir, const char *path, void *bytes, size_t size);

/* Replaces @text with all of a file that can be longer than a page. Returns 0 on success. */
int sysfs_read_all(int dir, const char *path, struct buffer *text);

/* Reads text without the white space at its end, and returns its length. */
int sysfs_read(int dir, const char *path, char *text, size_t size);

/* Makes such text of what a read gave. If @len is a negative errno, the text is empty. */
int sysfs_end_text(char *text, int len);

/* Reads a decimal or 0x number. -EBADMSG if the file holds something else. */
int sysfs_read_u64(int dir, const char *path, uint64_t *out);

/* Finds "@key NUMBER" among the lines of @text. */
bool sysfs_property(const char *text, const char *key, uint64_t *out);

/* The entries of a folder that are numbers, in order. The caller frees *out. Returns the count. */
int sysfs_list_numbers(int dir, const char *path, unsigned int **out);

/* The names in a folder, as a sorted JSON array. It is empty if there is no folder. */
json_t *sysfs_list_names(int dir, const char *path);

/*
 * Whether this thread ran out of descriptors or memory since it last asked. A file that could
 * not be opened for that reason says nothing about the GPU.
 */
bool sysfs_was_starved(void);
bool sysfs_is_starved(void);   /* the same, but it does not count as having asked */
void sysfs_note_starved(void); /* on behalf of a thread that this one started */
