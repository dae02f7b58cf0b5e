#include "proto/util/buffer.h"

#include "proto/util/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_grow(struct buffer *buffer, size_t room)
{
	size_t needed = buffer->len + room + 1;
	size_t doubled = buffer->capacity ? buffer->capacity * 2 : 256;

	buffer->capacity = needed > doubled ? needed : doubled;
	buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}

void buffer_shrink(struct buffer *buffer)
{
	if (!buffer->len) {
		buffer_free(buffer);
		return;
	}
	buffer->capacity = buffer->len + 1;
	buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t room = 128;

	for (;;) {
		char *end = buffer_reserve(buffer, room);
		va_list args;
		int len;

		va_start(args, format);
		len = vsnprintf(end, buffer->capacity - buffer->len, format, args);
		va_end(args);
		if (len < 0)
			return;
		room = (size_t)len;
		if (room < buffer->capacity - buffer->len)
			break;
	}
	buffer->len += room;
}

void buffer_add_uint(struct buffer *buffer, uint64_t value)
{
	char digits[20];
	size_t start = sizeof(digits);

	do {
		digits[--start] = (char)('0' + value % 10);
		value /= 10;
	} while (value);
	buffer_add(buffer, digits + start, sizeof(digits) - start);
}

void buffer_pad(struct buffer *buffer, size_t spaces)
{
	memset(buffer_reserve(buffer, spaces), ' ', spaces);
	buffer->len += spaces;
}

void buffer_separate(struct buffer *buffer, const char *separator)
{
	if (buffer->len)
		buffer_puts(buffer, separator);
}

void buffer_consume(struct buffer *buffer, size_t len)
{
	buffer->len -= len;
	if (len && buffer->len)
		memmove(buffer->data, buffer->data + len, buffer->len);
}
