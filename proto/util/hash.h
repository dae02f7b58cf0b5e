#pragma once

#include <stddef.h>
#include <stdint.h>

/* This is FNV-1a, which is quick, and no defence against inputs that are made to collide. */
static inline uint64_t hash_bytes(const void *bytes, size_t len)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (size_t i = 0; i < len; i++)
		/* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): it misreads the cast */
		hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
	return hash;
}
