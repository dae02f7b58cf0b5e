/* Lines over the daemon's socket. Deadlines are on the monotonic clock. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/un.h>

#define DEADLINE_NEVER INT64_MAX
#define DEADLINE_NO_WAIT 0

struct stream {
	struct sockaddr_un address;
	int fd; /* -1 while not connected */
	char *data;
	size_t capacity;
	size_t start, scanned, end; /* of unread bytes; none before @scanned is a newline */
};

/* Each of these gives -ETIMEDOUT at the deadline, and -ECONNRESET if the peer is gone. */
int gpuinfo_stream_connect(struct stream *stream, int64_t deadline_ms);
int gpuinfo_stream_write(struct stream *stream, const char *bytes, size_t len, int64_t deadline_ms);

/* The line has a NUL in place of its newline, and lasts until the next read. */
int gpuinfo_stream_read_line(struct stream *stream, int64_t deadline_ms, char **line, size_t *len);

void gpuinfo_stream_disconnect(struct stream *stream);
