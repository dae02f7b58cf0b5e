/* A counter in the firmware, which wraps when it is full and starts again when the GPU is reset. */
#pragma once

#include <stdint.h>

/* How far a counter of @width bytes has counted, if it read @before and now reads @now. */
static inline uint64_t counter_increase(uint64_t before, uint64_t now, unsigned int width)
{
	uint64_t max = UINT64_MAX >> (64 - 8 * width), across_the_end = (now - before) & max;

	if (now >= before)
		return now - before;
	/* No counter comes near to a sixteenth of its range between two samples. */
	if (across_the_end < max / 16)
		return across_the_end;
	/* A large step back is a restart from zero, and a small one is a glitch. */
	return now < before / 2 ? now : 0;
}
