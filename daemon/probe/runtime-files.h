/* Where the HSA runtime is looked for, and whether what is there has been replaced. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define RUNTIME_SONAME "libhsa-runtime64.so.1"

/* What HSA_RUNTIME_LIB names, which is then the only library to try; or NULL. */
const char *runtime_files_chosen(void);

/* Otherwise the first of these paths that exists, or the system's own library. Returns an array. */
json_t *runtime_files_installed(void);

/*
 * Whether any of those, or the library at @loaded, which may be NULL, is another file than at the
 * last call. @stamps is an object, empty at first, in which this keeps what it saw. It may block.
 */
bool runtime_files_changed(json_t *stamps, const char *loaded);
