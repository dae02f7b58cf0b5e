/*
 * The block of arguments that the runtime adds after a kernel's own, at the next multiple of 8.
 * A kernel that reads none of it has none.
 */
#pragma once

#include "client/codeobj/reader/binary.h"

struct implicit_argument {
	const char *kind;
	unsigned int offset, size;
};

struct implicit_block {
	unsigned int first_version, last_version;
	unsigned int size;
	const struct implicit_argument *args;
	size_t arg_count;
};

#define IMPLICIT_BLOCK_COUNT 2
extern const struct implicit_block implicit_blocks[IMPLICIT_BLOCK_COUNT];

/* NULL for a code object version that we do not know, and for 0. */
const struct implicit_block *implicit_block_of(unsigned int version);

bool implicit_block_is_used(const struct implicit_block *block, const struct binary *binary);
