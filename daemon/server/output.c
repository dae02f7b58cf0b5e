#include "daemon/server/server.h"

#include <poll.h>
#include <sys/param.h>

/* The spare buffer is not kept if one huge reply has blown it up. */
#define SPARE_BYTES_MAX (1 << 20)
#define TRIM_SLACK_BYTES 1024

enum {
	PARTS = 3
};

/* Fills @parts with what is yet to be sent, and returns its length. */
static size_t unsent(const struct conn *conn, struct iovec parts[PARTS])
{
	const struct buffer *text = NULL;
	size_t head = text ? conn->shared_at : conn->out.len, skip = conn->sent, total = 0;

	parts[0] = (struct iovec){ conn->out.data, head };
	parts[1] = (struct iovec){ text ? text->data : conn->out.data, text ? text->len : 0 };
	parts[2] = (struct iovec){ conn->out.data + head, conn->out.len - head };
	for (struct iovec *part = parts; part < parts + PARTS; part++) {
		size_t skipped = MIN(skip, part->iov_len);

		part->iov_base = (char *)part->iov_base + skipped;
		part->iov_len -= skipped;
		skip -= skipped;
		total += part->iov_len;
	}
	return total;
}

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

static void reset(struct conn *conn)
{
	inventory_unref(conn->shared);
	conn->shared = NULL;
	conn->sent = 0;
	give_back(conn);
}

void output_share(struct conn *conn, struct inventory *inventory)
{
	conn->shared = inventory_ref(inventory);
	conn->shared_at = conn->out.len;
}

void output_unshare(struct conn *conn)
{
	struct buffer rest = { 0 };
	struct iovec parts[PARTS];

	if (!conn->shared)
		return;
	buffer_reserve(&rest, unsent(conn, parts));
	array_foreach(part, parts)
		buffer_add(&rest, part->iov_base, part->iov_len);
	reset(conn);
	conn->out = rest;
}

/* A Unix socket polls as writable only while three quarters of its buffer are free. */
bool output_has_room(const struct conn *conn)
{
	return poll(&(struct pollfd){ conn->fd, POLLOUT, 0 }, 1, 0) != 0;
}

int output_flush(struct conn *conn)
{
	struct iovec parts[PARTS];
	size_t left = conn->out.len ? unsent(conn, parts) : 0;
	ssize_t n = 0;

	if (left)
		n = sendmsg(conn->fd, &(struct msghdr){ .msg_iov = parts, .msg_iovlen = PARTS },
			    MSG_NOSIGNAL | MSG_DONTWAIT);
	if (n < 0 && errno != EAGAIN)
		return -errno;
	if (n > 0) {
		conn->sent += (size_t)n;
		conn->stalled_at = 0;
		left -= (size_t)n;
	}
	if (!left)
		reset(conn);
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
