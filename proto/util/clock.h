#pragma once

#include <stdint.h>
#include <time.h>

#define US_PER_MS 1000

/* Monotonic time. */
static inline int64_t clock_now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static inline int64_t clock_now_ms(void)
{
	return clock_now_us() / US_PER_MS;
}
