/* A seeded generator for property tests: the same cases on every run and every libc. */
#pragma once

#include <stdint.h>

/* Returns a number below @bound, by SplitMix64. */
static inline unsigned int random_below(uint64_t *state, unsigned int bound)
{
	uint64_t z = *state += 0x9e3779b97f4a7c15;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
	z = (z ^ z >> 27) * 0x94d049bb133111eb;
	return (unsigned int)((z ^ z >> 31) % bound);
}
