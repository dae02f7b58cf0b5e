/*
 * Bytes that cannot be trusted, from a file, memory or a decompressor. Files are read with
 * pread() and never mapped: one that shrinks gives an error instead of SIGBUS, and a 1 GB
 * library costs no memory.
 *
 * The whole reader fails with -EBADMSG for corrupt bytes and -EFBIG past a limit.
 */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"

#include <errno.h>
#include <stdbool.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are read straight into structs");

#define MIB (UINT64_C(1) << 20)

/* Only parts that overlap make a file be read this many times, which would take quadratic time. */
#define INPUT_PASSES_MAX 32

/* The most that is held in memory of one table or set of notes. hipBLASLt's take tens of MiB. */
#define INPUT_LOAD_MAX (256 * MIB)

/* Walks a buffer that holds an array of @type. */
#define records_foreach(type, item, buffer)                                                        \
	for (const type *item = (const type *)(buffer).data;                                       \
	     item && (const char *)item < (buffer).data + (buffer).len; item++)

/* Walks a buffer of strings that each end with a NUL. */
#define strings_foreach(item, buffer)                                                              \
	for (const char *item = (buffer).data; (item) && (item) < (buffer).data + (buffer).len;    \
	     (item) += strlen(item) + 1)

struct input {
	int (*read)(struct input *input, uint64_t offset, void *out, size_t len);
	uint64_t size;
	uint64_t bytes_read;
	struct error *err;
};

struct memory_input {
	struct input input;
	const char *bytes;
};

struct file_input {
	struct input input;
	int fd;
	/* Headers are read a field at a time, so the bytes that follow one are kept. */
	uint64_t ahead_offset;
	size_t ahead_len;
	char ahead[4096];
};

void memory_input_init(struct memory_input *memory, const void *bytes, size_t len,
		       struct error *err);

/* Opens nothing but a regular file. On success the caller closes file->fd. */
int file_input_open(struct file_input *file, const char *path, struct error *err);

/* A copy of a file's or memory's input, for another thread to read through. The caller frees it. */
struct input *input_copy(const struct input *input, struct error *err);

/* Counts @len bytes against INPUT_PASSES_MAX. */
int input_count_read(struct input *input, uint64_t len);

/* A range that is known to lie inside its input. Each @what names a thing for messages. */
struct span {
	struct input *input;
	uint64_t offset, size;
};

#define span_corrupt(span, ...) error_set((span).input->err, -EBADMSG, __VA_ARGS__)
#define span_too_big(span, ...) error_set((span).input->err, -EFBIG, __VA_ARGS__)

static inline struct span span_of(struct input *input)
{
	return (struct span){ input, 0, input->size };
}

/* What follows the first @skipped bytes, which may be nothing. */
struct span span_after(struct span span, uint64_t skipped);

/* With a NULL @out, only checks that the range is there. */
int span_slice(struct span span, uint64_t offset, uint64_t size, const char *what,
	       struct span *out);
int span_read(struct span span, uint64_t offset, void *out, size_t len, const char *what);

/* Reads as much of the first @len bytes as there is, and zeroes the rest of @out. */
int span_peek(struct span span, void *out, size_t len);

/* Appends a range to @out, which may grow to INPUT_LOAD_MAX. */
int span_load(struct span span, uint64_t offset, uint64_t size, const char *what,
	      struct buffer *out);

/* Moves the start of @span to its first byte that is not zero. */
int span_skip_zeros(struct span *span);
