#include "daemon/server/output.h"

#include "proto/wire/rpc.h"

#include <poll.h>

void output_free(struct output *output)
{
	buffer_free(&output->bytes);
	output->sent = 0;
}

struct buffer *output_buffer(struct output *output)
{
	return &output->bytes;
}

size_t output_unsent_bytes(const struct output *output)
{
	return output->bytes.len - output->sent;
}

size_t output_memory_bytes(const struct output *output)
{
	return output->bytes.capacity;
}

int output_send(struct output *output, int fd)
{
	size_t unsent = output_unsent_bytes(output);
	ssize_t n = 0;

	if (unsent)
		n = send(fd, output->bytes.data + output->sent, unsent,
			 MSG_NOSIGNAL | MSG_DONTWAIT);
	if (n < 0 && errno != EAGAIN)
		return -errno;
	if (n > 0)
		output->sent += (size_t)n;
	/* Memory counts against the user's quota, so the sent part goes once it is the larger one.
	 */
	if (output->sent >= output_unsent_bytes(output)) {
		buffer_consume(&output->bytes, output->sent);
		output->sent = 0;
	}
	buffer_shrink(&output->bytes);
	return output->bytes.len ? -EAGAIN : 0;
}

/* A Unix socket polls as writable only while three quarters of its buffer are free. */
bool output_has_room(int fd)
{
	return poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, 0) != 0;
}

void output_send_refusal(int fd, enum rpc_code code, const char *why)
{
	struct output output = { 0 };

	rpc_write_refusal(&output.bytes, code, why);
	output_send(&output, fd);
	output_free(&output);
}
