/* ROCm's releases: how they are written, and which processors each one knows. */
#pragma once

#include "proto/util/error.h"

#include <stdbool.h>

#define ROCM(major, minor) ((major)*100U + (minor))

/* For printf(). */
#define RELEASE_FORMAT "%u.%u"
#define RELEASE_PARTS(release) (release) / 100, (release) % 100

/* The first releases that take generic code, and SPIR-V. */
#define GENERIC_RELEASE ROCM(6, 4)
#define SPIRV_RELEASE ROCM(6, 4)

enum support {
	SUPPORT_UNKNOWN,
	SUPPORT_NO,
	SUPPORT_YES,
};

static inline enum support support_if(bool supported)
{
	return supported ? SUPPORT_YES : SUPPORT_NO;
}

/*
 * Reads a release as ROCm, HIP or a Python package writes it: "6.4", "7", "rocm-6.4.1",
 * "6.2.41133-dd7f95766", "2.5.1+rocm6.2" or "7.10.0a20251015". Returns 0 or -EINVAL.
 */
int runtime_parse_release(const char *text, unsigned int *out, struct error *err);

/*
 * The oldest release whose HSA runtime has the version 1.@minor and AMD's extensions 1.@ext_minor,
 * and does or does not know gfx1152.
 */
unsigned int release_of_hsa(unsigned int minor, unsigned int ext_minor, bool knows_gfx1152);

enum support release_hsa_knows(unsigned int release, const char *processor);

/* Whether the HIP of @release is on record as lacking a processor that its HSA runtime knows. */
bool release_hip_lacks(unsigned int release, const char *processor);

/*
 * Whether the HIP of @release reads kpack archives. Unless it is known @exactly, it is only the
 * oldest that the libraries could be from.
 */
enum support release_reads_kpack(unsigned int release, bool exactly);

/* The first and last releases that can use @processor, or 0 if none is on record. */
unsigned int runtime_first_release(const char *processor);
unsigned int runtime_last_release(const char *processor);
