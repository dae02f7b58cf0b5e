/* A shared library's constant data, which holds its strings. The library is never loaded. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct rodata {
	const char *bytes;
	size_t len;

	char *file; /* the mapping that holds them */
	size_t file_len;
};

/* Returns false if there is no library at @path, or it has no such section. */
bool rodata_map(const char *path, struct rodata *out);
void rodata_unmap(struct rodata *rodata);
