/* Lines of text over the daemon's socket. Only gpuinfo_stream_wait() ever waits. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The most that may wait to be sent. It is room for 256 requests of the greatest length. */
#define STREAM_QUEUE_BYTES_MAX (16 << 20)

struct stream;

/* A new stream is not connected. Fails with -ENAMETOOLONG or -ENOMEM. */
int gpuinfo_stream_new(const char *path, struct stream **out);

/* Takes the connected socket @fd, even on failure. Connecting again fails with -ECONNRESET. */
int gpuinfo_stream_adopt(int fd, struct stream **out);
void gpuinfo_stream_free(struct stream *stream); /* accepts NULL */

/*
 * Both of these forget what was unread or unsent. If the daemon's backlog is full, connecting
 * still succeeds, and later reads and writes finish the job.
 */
int gpuinfo_stream_connect(struct stream *stream);
void gpuinfo_stream_disconnect(struct stream *stream);

/* It becomes readable when gpuinfo_stream_read_line() has work to do. -1 while not connected. */
int gpuinfo_stream_get_fd(const struct stream *stream);

/*
 * Sends what the socket takes, and queues the rest for later reads and writes to send. Fails with
 * -EAGAIN, having taken nothing, if the queue is full, and with -ECONNRESET if the peer is gone.
 */
int gpuinfo_stream_write(struct stream *stream, const char *bytes, size_t len);

/*
 * The line has a NUL in place of its newline, and lasts until the next read. Fails with -EAGAIN
 * if no whole line has come, and with -ECONNRESET if none ever will.
 */
int gpuinfo_stream_read_line(struct stream *stream, char **line, size_t *len);

/* Returns 0 when reading is worth another try, or -ETIMEDOUT past the monotonic deadline. */
int gpuinfo_stream_wait(const struct stream *stream, int64_t deadline_ms);
