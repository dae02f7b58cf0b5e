#include "daemon/server/input.h"

#include "proto/wire/protocol.h"

#include <sys/param.h>

#define READ_BYTES 16384
#define SPARING_READ_BYTES 1024

void input_free(struct input *input)
{
	buffer_free(&input->bytes);
}

static size_t held_bytes(const struct input *input)
{
	return input->bytes.len - input->start;
}

/* Extends line_len up to the newline, or over all that there is. */
static void find_line_end(struct input *input)
{
	size_t unseen = held_bytes(input) - input->line_len;
	const char *from, *newline;

	if (!unseen)
		return;
	from = input->bytes.data + input->start + input->line_len;
	newline = memchr(from, '\n', unseen);
	input->line_len += newline ? (size_t)(newline - from) : unseen;
}

void input_read(struct input *input, int fd, bool sparingly)
{
	char bytes[READ_BYTES], *start = bytes;
	size_t wanted = sizeof(bytes);
	ssize_t n;

	/* A long request still takes few reads, since each may double what there is. */
	if (sparingly && !input->skipping)
		wanted = MIN(wanted, MAX(held_bytes(input), SPARING_READ_BYTES));
	n = recv(fd, bytes, wanted, MSG_DONTWAIT);
	if (n <= 0) {
		input->ended = n == 0 || errno != EAGAIN;
		return;
	}
	if (input->skipping) {
		const char *newline = memchr(bytes, '\n', (size_t)n);

		if (!newline)
			return;
		start += newline - bytes + 1;
		input->skipping = false;
	}
	buffer_add(&input->bytes, start, (size_t)(bytes + n - start));
	find_line_end(input);
}

static bool has_newline(const struct input *input)
{
	return input->line_len < held_bytes(input);
}

bool input_has_line(const struct input *input)
{
	return has_newline(input) || (input->line_len && input->ended) ||
	       input->line_len > REQUEST_BYTES_MAX;
}

const char *input_line(const struct input *input, size_t *len)
{
	*len = input->line_len;
	return input_has_line(input) ? input->bytes.data + input->start : NULL;
}

void input_consume_line(struct input *input)
{
	input->skipping = !has_newline(input) && !input->ended;
	input->start += input->line_len + has_newline(input);
	input->line_len = 0;
	find_line_end(input);
	if (!input_has_line(input)) {
		buffer_consume(&input->bytes, input->start);
		buffer_shrink(&input->bytes);
		input->start = 0;
	}
}

bool input_is_one_line(const struct input *input, size_t len_max)
{
	return input_has_line(input) && input->line_len <= len_max &&
	       held_bytes(input) <= input->line_len + 1;
}

bool input_is_empty(const struct input *input)
{
	return !held_bytes(input) && !input->skipping;
}

bool input_has_ended(const struct input *input)
{
	return input->ended;
}

size_t input_memory_bytes(const struct input *input)
{
	return input->bytes.capacity;
}
