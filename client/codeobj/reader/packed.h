/*
 * Compressed bytes as an input, unpacked only as far as they are read and never held whole.
 * Reading backwards starts the stream again.
 */
#pragma once

#include "client/codeobj/reader/input.h"

/* 128 MiB, which is what LLVM's long-distance matching uses. */
#define PACKED_WINDOW_LOG_MAX 27

/* As numbered in a compressed bundle's header. */
enum packing {
	PACKING_ZLIB,
	PACKING_ZSTD,
};

/* A decoder with its window. All the streams of a file take turns at one. */
struct unpacker;

struct unpacker *unpacker_new(void);
void unpacker_free(struct unpacker *unpacker);

struct packed_input {
	struct input input;
	struct unpacker *unpacker;
	struct span source;
	enum packing packing;
	bool verified;
};

/* The caller frees the result. */
struct packed_input *packed_input_new(struct unpacker *unpacker, struct span source,
				      enum packing packing, uint64_t unpacked_size);

/* From now on it is unpacked with @unpacker, from a copy of its source's input. */
void packed_input_move(struct packed_input *packed, struct unpacker *unpacker, struct input *input);

/* Unpacks the rest, to see that it is whole, and trims packed->source to where it ended. */
int packed_input_verify(struct packed_input *packed);
