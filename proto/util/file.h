#pragma once

#include <stddef.h>

/*
 * Replaces the file at @path in one step, or leaves it as it was. An existing file keeps its mode,
 * and a symbolic link is followed. Returns 0 or a negative errno.
 */
int file_replace(const char *path, const char *bytes, size_t len);

/* Writes all of @bytes. Returns 0 or a negative errno. */
int file_write(int fd, const char *bytes, size_t len);
