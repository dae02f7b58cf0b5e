/* /etc/ld.so.cache, in which ldconfig lists the libraries of the system's folders. */
#pragma once

#include <jansson.h>

/*
 * Returns a new object with an array of paths for each library's name, in the loader's order. It is
 * empty for a file that the loader would ignore too.
 */
json_t *ld_cache_parse(const char *bytes, size_t len);

/* The same for the file at @path, which need not be there. */
json_t *ld_cache_read(const char *path);

/* Adds one more path to an object of that form. */
void library_index_add(json_t *index, const char *name, const char *path);
