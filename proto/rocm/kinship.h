/* Which processors can run each other's code, as they must under HSA_OVERRIDE_GFX_VERSION. */
#pragma once

#include <stdbool.h>

/* From best to worst. */
enum kinship {
	KINSHIP_SAME,
	KINSHIP_RELATIVE,   /* the GPU has all of its instructions; the relaxed policy takes it */
	KINSHIP_UNOFFICIAL, /* people run it so, but nobody promises that all code works */
	KINSHIP_DOUBTFUL,   /* the encoding is the same, but the GPU may lack some instructions */
	KINSHIP_FOREIGN,    /* the GPU cannot execute it */
};

/* How code for the processor @code fares on the processor @gpu. */
enum kinship kinship_of(const char *code, const char *gpu);
