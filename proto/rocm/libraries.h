/* What ROCm's libraries say about themselves, read from their bytes without running them. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* The processors that a libamdhip64 knows, as a new array of names, or NULL if it lists none. */
json_t *hip_read_processors(const char *bytes, size_t len);

/* The oldest release that has all of a libamdhip64's symbol versions, or 0. It may be later. */
unsigned int hip_read_release(const char *bytes, size_t len);

/* Whether a libamdhip64 reads kpack archives. */
bool hip_read_kpack(const char *bytes, size_t len);

/* Whether a libamd_comgr compiles SPIR-V, given that it is of SPIRV_RELEASE or later. */
bool comgr_read_spirv(const char *bytes, size_t len);
