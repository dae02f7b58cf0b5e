#include "daemon/server/output.h"

#include "proto/wire/rpc.h"

#include <poll.h>

int output_send(int fd, struct buffer *output)
{
	ssize_t n =
		output->len ? send(fd, output->data, output->len, MSG_NOSIGNAL | MSG_DONTWAIT) : 0;

	if (n < 0)
		return -errno;
	buffer_consume(output, (size_t)n);
	return output->len ? -EAGAIN : 0;
}

/* A Unix socket polls as writable only while three quarters of its buffer are free. */
bool output_has_room(int fd)
{
	return poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, 0) != 0;
}

void output_send_refusal(int fd, enum rpc_code code, const char *why)
{
	struct buffer line = { 0 };

	rpc_write_refusal(&line, code, why);
	output_send(fd, &line);
	buffer_free(&line);
}
