/* The bytes that a client has sent, cut into lines. */
#pragma once

#include "proto/util/buffer.h"

#include <stdbool.h>

/* A zeroed struct is empty. Only input.c touches its members. */
struct input {
	struct buffer bytes;
	size_t start;	 /* of the first line */
	size_t line_len; /* of that line, as far as it has come */
	bool skipping;	 /* the rest of a line that was too long */
	bool ended;
};

void input_free(struct input *input);

/* Reads from @fd once, without blocking. With @sparingly it reads only a little ahead. */
void input_read(struct input *input, int fd, bool sparingly);

/*
 * Returns the first line without its newline, or NULL if that is yet to end. The last line needs no
 * newline. A line is also returned once it is longer than any request may be; its rest is skipped.
 */
const char *input_line(const struct input *input, size_t *len);
bool input_has_line(const struct input *input);

/* Goes on to the next line. */
void input_consume_line(struct input *input);

/* Whether there is a line of at most @len_max bytes, and nothing after it. */
bool input_is_one_line(const struct input *input, size_t len_max);

/* Whether every line that the client has begun has been consumed. */
bool input_is_empty(const struct input *input);

/* Whether the client has shut down its side. */
bool input_has_ended(const struct input *input);

size_t input_memory_bytes(const struct input *input);
