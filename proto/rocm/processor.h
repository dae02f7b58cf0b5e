/* The AMDGPU processors that we know of. A newer one still matches by name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum processor_trait {
	HAS_XNACK = 1 << 0,
	HAS_SRAMECC = 1 << 1,
	XNACK_PER_PROCESS = 1 << 2, /* the driver lets HSA_XNACK switch it */
	XNACK_ALWAYS = 1 << 3,	    /* no setting, so never compared */
	WAVE32 = 1 << 4,
	WAVE64 = 1 << 5,
	INTEGRATED = 1 << 6, /* made only as part of a CPU */
};

struct processor {
	const char *name;
	uint8_t mach; /* EF_AMDGPU_MACH */
	unsigned int traits;
	const char *generic; /* its generic family, if any */
	const char *aliases; /* separated by commas */
};

#define PROCESSOR_NAME_MAX 32

/* These return NULL for a processor that is not in the table. */
const struct processor *processor_by_name(const char *name);
const struct processor *processor_by_alias(const char *alias);
const struct processor *processor_by_mach(unsigned int mach);

/* Walks the table: NULL gives the first row, and follows the last. */
const struct processor *processor_next(const struct processor *processor);

/* Whether the processor is known and has one of @traits. */
bool processor_has(const char *name, unsigned int traits);
bool processor_is_generic(const char *name);

/* gfx90a is 9.0.10. */
struct gfx_version {
	unsigned int major, minor, stepping;
};

void gfx_version_to_name(struct gfx_version version, char name[PROCESSOR_NAME_MAX]);
bool gfx_version_from_name(const char *name, struct gfx_version *out);
