/* Writing files so that nothing is lost. Unless they say more, these return 0 or -errno. */
#pragma once

#include <stddef.h>

/* Writes all of @bytes. */
int file_write(int fd, const char *bytes, size_t len);

/*
 * Gives the regular file at @path a new content, or creates it. Symbolic links are followed, even
 * to a file that is not there yet. The file keeps its owner, group, mode, ACL and other names.
 *
 * Readers see the old content or the new, unless only overwriting can keep all of those.
 */
int file_replace(const char *path, const char *bytes, size_t len);

/*
 * If @path names a pipe, a character device or an open descriptor, such as /dev/stdout, returns a
 * new descriptor that adds to what is there. Returns -ENOSTR if it is none of these.
 */
int file_open_stream(const char *path);
