#include "daemon/server/internal.h"

#include <poll.h>
#include <sys/param.h>

/* The spare buffer is not kept if one huge reply has blown it up. */
#define SPARE_BYTES_MAX (1 << 20)
#define TRIM_SLACK_BYTES 1024

static void give_back(struct conn *conn)
{
	struct buffer *spare = &conn->server->spare_out;

	conn->out.len = 0;
	if (conn->out.capacity > spare->capacity && conn->out.capacity <= SPARE_BYTES_MAX) {
		buffer_free(spare);
		*spare = conn->out;
		conn->out = (struct buffer){ 0 };
	}
	buffer_free(&conn->out);
}

/* A Unix socket polls as writable only while three quarters of its buffer are free. */
bool output_has_room(const struct conn *conn)
{
	return poll(&(struct pollfd){ conn->fd, POLLOUT, 0 }, 1, 0) != 0;
}

int output_flush(struct conn *conn)
{
	size_t left = conn->out.len - conn->sent;
	ssize_t n = 0;

	if (left)
		n = send(conn->fd, conn->out.data + conn->sent, left, MSG_NOSIGNAL | MSG_DONTWAIT);
	if (n < 0 && errno != EAGAIN)
		return -errno;
	if (n > 0) {
		conn->sent += (size_t)n;
		conn->stalled_at = 0;
		left -= (size_t)n;
	}
	if (!left) {
		conn->sent = 0;
		give_back(conn);
	}
	return left ? -EAGAIN : 0;
}

void output_trim(struct conn *conn)
{
	struct buffer own = { 0 };

	if (conn->out.capacity <= 2 * conn->out.len + TRIM_SLACK_BYTES)
		return;
	buffer_add(&own, conn->out.data, conn->out.len);
	give_back(conn);
	conn->out = own;
}

struct buffer *output_buffer(struct conn *conn)
{
	if (!conn->out.data) {
		conn->out = conn->server->spare_out;
		conn->server->spare_out = (struct buffer){ 0 };
	}
	return &conn->out;
}

void output_refuse(int fd, enum rpc_code code, const char *why)
{
	struct buffer line = { 0 };

	rpc_write_refusal(&line, code, why);
	send(fd, line.data, line.len, MSG_NOSIGNAL | MSG_DONTWAIT);
	buffer_free(&line);
}
