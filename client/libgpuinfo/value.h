/*
 * Reading a JSON value as a C type. A reply and everything in it are jansson's own objects behind
 * opaque types, so each getter is one of these with a path. All accept a NULL @handle.
 */
#pragma once

#include "client/libgpuinfo/gpuinfo.h"

#include <jansson.h>

/* Follows a path such as "caches.0.size_bytes". The empty path gives @handle itself. */
const void *gpuinfo_value_find(const void *handle, const char *path);

/* These give NULL or -ENODATA if the path leads nowhere, and NULL or -EINVAL for another type. */
const char *gpuinfo_value_text(const void *handle, const char *path);
int gpuinfo_value_uint(const void *handle, const char *path, uint64_t *out);
int gpuinfo_value_real(const void *handle, const char *path, double *out);
int gpuinfo_value_bool(const void *handle, const char *path, bool *out);
int gpuinfo_value_time(const void *handle, const char *path, int64_t *out);
int gpuinfo_value_length(const void *handle, const char *path, size_t *out);

/* Reads true or "yes", and false or "no". Anything else is unknown. */
enum gpuinfo_verdict gpuinfo_value_verdict(const void *handle, const char *path);

/* A list that is not there counts as empty. */
size_t gpuinfo_value_count(const void *handle, const char *path);
const void *gpuinfo_value_item(const void *handle, const char *path, size_t position);
const char *gpuinfo_value_item_text(const void *handle, const char *path, size_t position);

/* Whether the value is the string @text. */
bool gpuinfo_value_is(const void *handle, const char *path, const char *text);

/* The first object in the list at @path whose member @key is the string @text, or NULL. */
const void *gpuinfo_value_search(const void *handle, const char *path, const char *key,
				 const char *text);

/* Whether @text is one or more decimal digits and nothing else. It may be NULL. */
bool gpuinfo_value_is_digits(const char *text);

/* Compact JSON text for free(), or NULL if memory ran out. */
char *gpuinfo_value_print(const json_t *value);
