/* A growing run of bytes. A zeroed struct is an empty buffer. */
#pragma once

#include "proto/util/macros.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct buffer {
	char *data;
	size_t len;
	size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t room);
void buffer_free(struct buffer *buffer);

/* Gives back the memory that the content does not need. */
void buffer_shrink(struct buffer *buffer);

/* Makes room for @room more bytes and a NUL, and returns where they go. */
static inline char *buffer_reserve(struct buffer *buffer, size_t room)
{
	if (buffer->capacity - buffer->len <= room)
		buffer_grow(buffer, room);
	return buffer->data + buffer->len;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t len)
{
	if (len)
		memcpy(buffer_reserve(buffer, len), bytes, len);
	buffer->len += len;
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline void buffer_putc(struct buffer *buffer, char c)
{
	*buffer_reserve(buffer, 1) = c;
	buffer->len++;
}

/* The content as a C string, valid until the next change. */
static inline char *buffer_text(struct buffer *buffer)
{
	*buffer_reserve(buffer, 0) = '\0';
	return buffer->data;
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2);
void buffer_add_uint(struct buffer *buffer, uint64_t value);
void buffer_pad(struct buffer *buffer, size_t spaces);

/* Adds @separator unless the buffer is empty. */
void buffer_separate(struct buffer *buffer, const char *separator);

/* Drops the first @len bytes. */
void buffer_consume(struct buffer *buffer, size_t len);
