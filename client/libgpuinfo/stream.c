#include "client/libgpuinfo/stream.h"

#include "proto/util/clock.h"
#include "proto/wire/protocol.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#define READ_ROOM_MIN 16384
#define CONNECT_RETRY_MS 5
/* Waiting in recv() is faster than in poll(), so the first part of a long wait is spent there. */
#define BLOCKING_READ_MS 100

/* Returns 0 when there may be something to do, without waiting longer than @most_ms if >= 0. */
static int wait_for(int fd, short events, int64_t deadline_ms, int most_ms)
{
	struct pollfd pollfd = { fd, events, 0 };
	int64_t left_ms = deadline_ms - clock_now_ms();

	if (left_ms < 0)
		return -ETIMEDOUT;
	if (most_ms < 0)
		most_ms = left_ms < INT_MAX ? (int)left_ms + 1 : INT_MAX;
	return poll(&pollfd, 1, most_ms) < 0 && errno != EINTR ? -errno : 0;
}

static int let_reads_block(int fd)
{
	const struct timeval most = { .tv_usec = BLOCKING_READ_MS * US_PER_MS };

	if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &most, sizeof(most)) < 0 ||
	    fcntl(fd, F_SETFL, 0) < 0)
		return -errno;
	return 0;
}

int gpuinfo_stream_connect(struct stream *stream, int64_t deadline_ms)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), r = 0;

	if (fd < 0)
		return -errno;
	/* Nothing tells a Unix socket when a full backlog has room again. */
	while (r == 0 && connect(fd, (struct sockaddr *)&stream->address, sizeof(stream->address)))
		r = errno == EAGAIN ? wait_for(-1, 0, deadline_ms, CONNECT_RETRY_MS) : -errno;
	if (r == 0)
		r = let_reads_block(fd);
	if (r < 0)
		close(fd);
	else
		stream->fd = fd;
	return r;
}

void gpuinfo_stream_disconnect(struct stream *stream)
{
	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = -1;
	stream->start = stream->scanned = stream->end = 0;
}

int gpuinfo_stream_write(struct stream *stream, const char *bytes, size_t len, int64_t deadline_ms)
{
	int r = 0;

	while (len && r == 0) {
		ssize_t n = send(stream->fd, bytes, len, MSG_NOSIGNAL | MSG_DONTWAIT);

		if (n >= 0) {
			bytes += n;
			len -= (size_t)n;
		} else if (errno == EAGAIN) {
			r = wait_for(stream->fd, POLLOUT, deadline_ms, -1);
		} else {
			r = errno == EPIPE ? -ECONNRESET : -errno;
		}
	}
	return r;
}

static int make_room(struct stream *stream)
{
	size_t capacity = stream->capacity ? stream->capacity * 2 : (size_t)4 * READ_ROOM_MIN;
	char *data;

	if (stream->start) {
		stream->end -= stream->start;
		stream->scanned -= stream->start;
		memmove(stream->data, stream->data + stream->start, stream->end);
		stream->start = 0;
	}
	if (stream->capacity - stream->end >= READ_ROOM_MIN)
		return 0;
	if (stream->capacity >= REPLY_BYTES_MAX)
		return -EPROTO;
	data = realloc(stream->data, capacity);
	if (!data)
		return -ENOMEM;
	stream->data = data;
	stream->capacity = capacity;
	return 0;
}

static int read_some(struct stream *stream, int64_t deadline_ms)
{
	int64_t left_ms = deadline_ms - clock_now_ms();
	int r = make_room(stream);
	ssize_t n;

	if (r < 0)
		return r;
	/* A peer that never stops sending must not carry a call past its deadline. */
	if (left_ms < 0 && deadline_ms != DEADLINE_NO_WAIT)
		return -ETIMEDOUT;
	n = recv(stream->fd, stream->data + stream->end, stream->capacity - stream->end,
		 left_ms > BLOCKING_READ_MS ? 0 : MSG_DONTWAIT);
	if (n < 0 && (errno == EAGAIN || errno == EINTR))
		return wait_for(stream->fd, POLLIN, deadline_ms, -1);
	if (n <= 0)
		return n ? -errno : -ECONNRESET;
	stream->end += (size_t)n;
	return 0;
}

int gpuinfo_stream_read_line(struct stream *stream, int64_t deadline_ms, char **line, size_t *len)
{
	char *newline;

	while (stream->scanned == stream->end ||
	       !(newline = memchr(stream->data + stream->scanned, '\n',
				  stream->end - stream->scanned))) {
		int r;

		stream->scanned = stream->end;
		r = read_some(stream, deadline_ms);
		if (r < 0)
			return r;
	}
	*newline = '\0';
	*line = stream->data + stream->start;
	*len = (size_t)(newline - *line);
	stream->start = stream->scanned = stream->start + *len + 1;
	return 0;
}
