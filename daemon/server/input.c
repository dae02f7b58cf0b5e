#include "daemon/server/internal.h"

#include <sys/param.h>

#define READ_BYTES 16384
/* While memory is tight, pipelined requests are left in the client's socket. */
#define TIGHT_READ_BYTES 1024

size_t input_held(const struct conn *conn)
{
	return conn->in.len - conn->in_start;
}

bool input_is_midway(const struct conn *conn)
{
	return input_held(conn) || conn->discarding;
}

/* A long request still comes in few reads, since each may double what there is. */
static size_t read_size(const struct conn *conn)
{
	size_t wanted = MAX(input_held(conn), TIGHT_READ_BYTES);

	return quota_is_tight(conn) ? MIN(wanted, READ_BYTES) : READ_BYTES;
}

void input_receive(struct conn *conn)
{
	char bytes[READ_BYTES], *start = bytes;
	ssize_t n = recv(conn->fd, bytes, conn->discarding ? sizeof(bytes) : read_size(conn),
			 MSG_DONTWAIT);

	if (n <= 0) {
		conn->in_ended = n == 0 || errno != EAGAIN;
		return;
	}
	if (conn->discarding) {
		start = memchr(bytes, '\n', (size_t)n);
		if (!start++)
			return;
		conn->discarding = false;
		conn->stalled_at = 0;
	}
	buffer_add(&conn->in, start, (size_t)(bytes + n - start));
}

bool input_find_line(const struct conn *conn, size_t *len)
{
	size_t held = input_held(conn);
	const char *start = held ? conn->in.data + conn->in_start : NULL;
	const char *newline = held ? memchr(start, '\n', held) : NULL;

	*len = newline ? (size_t)(newline - start) : held;
	return newline || (held && conn->in_ended) || held > REQUEST_BYTES_MAX;
}

void input_consume_line(struct conn *conn, size_t len)
{
	conn->in_start += len;
	conn->discarding = !input_held(conn) && !conn->in_ended;
	conn->in_start += input_held(conn) > 0;
	conn->line = (struct rpc_line){ 0 };
	conn->stalled_at = 0;
}

void input_trim(struct conn *conn)
{
	struct buffer rest = { 0 };

	if (!conn->in_start)
		return;
	buffer_add(&rest, conn->in.data + conn->in_start, input_held(conn));
	buffer_free(&conn->in);
	conn->in = rest;
	conn->in_start = 0;
}
