/* Target IDs, such as gfx90a:sramecc+:xnack-, in all the spellings that tools write. */
#pragma once

#include "proto/rocm/processor.h"
#include "proto/util/error.h"

#include <stddef.h>

enum feature {
	FEATURE_UNSTATED, /* "any" in code, "not supported" on a GPU */
	FEATURE_OFF,
	FEATURE_ON,
};

enum target_abi {
	ABI_HSA,
	ABI_GRAPHICS, /* PAL or Mesa, which ROCm does not load */
	ABI_HOST,     /* a bundle's placeholder for the CPU */
};

struct target {
	char processor[PROCESSOR_NAME_MAX];
	enum feature sramecc, xnack;
	enum target_abi abi;
};

#define TARGET_SPIRV "amdgcnspirv"
#define TARGET_ID_MAX (PROCESSOR_NAME_MAX + sizeof(":sramecc+:xnack+"))

/* Reads one target from @len bytes, in either letter case. Returns 0 or -EINVAL. */
int target_parse(const char *text, size_t len, struct target *out, struct error *err);

/* The target that a code object v2 means by its ISA version, whose stepping holds xnack. */
void target_from_v2(struct gfx_version version, struct target *out);

/* Writes the canonical target ID and returns @id. */
char *target_format(const struct target *target, char id[TARGET_ID_MAX]);

bool target_equal(const struct target *a, const struct target *b);

/* The first of @targets that is for @processor, or NULL. */
const struct target *target_find(const struct target *targets, size_t count, const char *processor);
