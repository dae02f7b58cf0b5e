/* Small files in sysfs. Any of these can block, so none is called on the event loop. */
#pragma once

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SYSFS_PAGE 4096
#define SYSFS_PCI_DEVICES "/sys/bus/pci/devices"
#define SYSFS_KFD_TOPOLOGY "/sys/class/kfd/kfd/topology"

/* @dir is a folder's descriptor or AT_FDCWD. All give a negative errno, or NULL with errno set. */
int sysfs_open_dir(int dir, const char *path);
DIR *sysfs_list(int dir, const char *path);
void sysfs_close(int fd); /* accepts a negative errno */

/* Reads text without the white space at its end, and returns its length. */
int sysfs_read(int dir, const char *path, char *text, size_t size);

/* Makes such text of @len bytes that the caller has read. */
int sysfs_end_text(char *text, size_t len);

/* Reads a decimal or 0x number. -EBADMSG if the file holds something else. */
int sysfs_read_u64(int dir, const char *path, uint64_t *out);

/* Finds "@key NUMBER" among the lines of @text. */
bool sysfs_property(const char *text, const char *key, uint64_t *out);

/* The entries of a folder that are numbers, in order. The caller frees *out. Returns the count. */
int sysfs_list_numbers(int dir, const char *path, unsigned int **out);

/*
 * Whether this thread ran out of descriptors or memory since it last asked. A file that could
 * not be opened for that reason says nothing about the GPU.
 */
bool sysfs_was_starved(void);
void sysfs_note_starved(void); /* on behalf of a thread that this one started */
