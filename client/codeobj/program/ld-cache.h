/* /etc/ld.so.cache, in which ldconfig lists the libraries of the system's folders. */
#pragma once

#include <jansson.h>

/* Each object has an array of paths for each library's name, in the loader's order. */
struct ld_cache {
	json_t *libraries;
	json_t *cpu_variants; /* the same libraries again, built for newer CPUs */
};

/* The objects are empty for a file that the loader would ignore too. */
struct ld_cache ld_cache_parse(const char *bytes, size_t len);
void ld_cache_free(struct ld_cache *cache);

/* Adds one more path to an object of that form. */
void library_index_add(json_t *index, const char *name, const char *path);
