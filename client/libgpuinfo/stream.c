#include "client/libgpuinfo/stream.h"

#include "proto/util/clock.h"
#include "proto/wire/protocol.h"

#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#define READ_BYTES_MIN 32768
#define CONNECT_RETRY_NS 5000000

/* Bytes are added at the end, and taken from the start. */
struct queue {
	char *data;
	size_t start, end, capacity;
};

struct stream {
	struct sockaddr_un address;
	int fd;
	bool connecting; /* the descriptor is not the socket yet, but a timer for the next try */
	struct queue in, out;
	size_t searched; /* this many bytes at the start of @in hold no newline */
};

static size_t queue_length(const struct queue *queue)
{
	return queue->end - queue->start;
}

/* Makes room for at least @room bytes at the end. */
static int queue_reserve(struct queue *queue, size_t room)
{
	size_t len = queue_length(queue), capacity = 2 * (len + room);
	char *data;

	if (!len)
		queue->start = queue->end = 0;
	if (queue->capacity - queue->end >= room)
		return 0;
	if (queue->start)
		memmove(queue->data, queue->data + queue->start, len);
	queue->start = 0;
	queue->end = len;
	if (queue->capacity >= capacity)
		return 0;
	data = realloc(queue->data, capacity);
	if (!data)
		return -ENOMEM;
	queue->data = data;
	queue->capacity = capacity;
	return 0;
}

int gpuinfo_stream_new(const char *path, struct stream **out)
{
	struct sockaddr_un address;
	struct stream *stream;
	int r = socket_address(path, &address);

	if (r < 0)
		return r;
	stream = malloc(sizeof(*stream));
	if (!stream)
		return -ENOMEM;
	*stream = (struct stream){ .address = address, .fd = -1 };
	*out = stream;
	return 0;
}

int gpuinfo_stream_adopt(int fd, struct stream **out)
{
	int r = gpuinfo_stream_new("", out);

	if (r < 0)
		close(fd);
	else
		(*out)->fd = fd;
	return r;
}

void gpuinfo_stream_free(struct stream *stream)
{
	if (!stream)
		return;
	gpuinfo_stream_disconnect(stream);
	free(stream->in.data);
	free(stream->out.data);
	free(stream);
}

/*
 * The old descriptor is closed only when the new one is open. Their numbers then differ, which
 * tells a user of epoll to register the new one.
 */
static void replace_fd(struct stream *stream, int fd, bool connecting)
{
	if (stream->fd >= 0)
		close(stream->fd);
	stream->fd = fd;
	stream->connecting = connecting;
}

static void clear_queues(struct stream *stream)
{
	stream->in.start = stream->in.end;
	stream->out.start = stream->out.end;
	stream->searched = 0;
}

/* Nothing tells a Unix socket when a full backlog has room again, so a timer wakes the caller. */
static int retry_later(struct stream *stream)
{
	static const struct itimerspec delay = { .it_value.tv_nsec = CONNECT_RETRY_NS };

	if (!stream->connecting) {
		int timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

		if (timer < 0)
			return -errno;
		replace_fd(stream, timer, true);
	}
	return timerfd_settime(stream->fd, 0, &delay, NULL) < 0 ? -errno : 0;
}

static int try_connect(struct stream *stream)
{
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), r;

	if (fd < 0)
		return -errno;
	if (connect(fd, (struct sockaddr *)&stream->address, sizeof(stream->address)) == 0) {
		replace_fd(stream, fd, false);
		return 0;
	}
	r = -errno;
	close(fd);
	return r == -EAGAIN ? retry_later(stream) : r;
}

int gpuinfo_stream_connect(struct stream *stream)
{
	clear_queues(stream);
	return *stream->address.sun_path ? try_connect(stream) : -ECONNRESET;
}

void gpuinfo_stream_disconnect(struct stream *stream)
{
	clear_queues(stream);
	replace_fd(stream, -1, false);
}

int gpuinfo_stream_get_fd(const struct stream *stream)
{
	return stream->fd;
}

/*
 * Sends as much of the queue as the socket takes. Nobody has to wait for room: a socket holds more
 * than the longest request, so a full one has a whole request in it, whose reply brings the caller
 * back here.
 */
static int flush(struct stream *stream)
{
	struct queue *out = &stream->out;
	int r = stream->connecting ? try_connect(stream) : 0;

	if (r < 0 || stream->connecting)
		return r;
	while (queue_length(out)) {
		ssize_t n =
			send(stream->fd, out->data + out->start, queue_length(out), MSG_NOSIGNAL);

		if (n < 0 && errno == EAGAIN)
			break;
		if (n < 0)
			return errno == EPIPE ? -ECONNRESET : -errno;
		out->start += (size_t)n;
	}
	return 0;
}

int gpuinfo_stream_write(struct stream *stream, const char *bytes, size_t len)
{
	struct queue *out = &stream->out;

	if (queue_length(out) + len > STREAM_QUEUE_BYTES_MAX)
		return -EAGAIN;
	if (queue_reserve(out, len) < 0)
		return -ENOMEM;
	memcpy(out->data + out->end, bytes, len);
	out->end += len;
	return flush(stream);
}

static int read_some(struct stream *stream)
{
	struct queue *in = &stream->in;
	int r = flush(stream);
	size_t room;
	ssize_t n;

	/* A peer that is gone may have left replies, which are still to be read. */
	if (r < 0 && r != -ECONNRESET)
		return r;
	if (stream->connecting)
		return -EAGAIN;
	if (queue_length(in) >= REPLY_BYTES_MAX)
		return -EPROTO;
	if (queue_reserve(in, READ_BYTES_MIN) < 0)
		return -ENOMEM;
	room = MIN(in->capacity - in->end, REPLY_BYTES_MAX - queue_length(in));
	n = recv(stream->fd, in->data + in->end, room, 0);
	if (n <= 0)
		return n ? -errno : -ECONNRESET;
	in->end += (size_t)n;
	return 0;
}

static char *find_newline(struct stream *stream)
{
	size_t from = stream->in.start + stream->searched;

	if (from == stream->in.end)
		return NULL;
	stream->searched = queue_length(&stream->in);
	return memchr(stream->in.data + from, '\n', stream->in.end - from);
}

int gpuinfo_stream_read_line(struct stream *stream, char **line, size_t *len)
{
	char *newline;

	while (!(newline = find_newline(stream))) {
		int r = read_some(stream);

		if (r < 0)
			return r;
	}
	*newline = '\0';
	*line = stream->in.data + stream->in.start;
	*len = (size_t)(newline - *line);
	stream->in.start += *len + 1;
	stream->searched = 0;
	return 0;
}

int gpuinfo_stream_wait(const struct stream *stream, int64_t deadline_ms)
{
	struct pollfd pollfd = { .fd = stream->fd, .events = POLLIN };
	int64_t left_ms = deadline_ms - clock_now_ms();

	if (left_ms < 0)
		return -ETIMEDOUT;
	if (poll(&pollfd, 1, (int)MIN(left_ms, INT_MAX - 1) + 1) < 0 && errno != EINTR)
		return -errno;
	return 0;
}
