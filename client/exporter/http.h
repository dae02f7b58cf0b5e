/* The web server. It has no thread, and is run from the caller's loop. */
#pragma once

#include "proto/util/buffer.h"

#include <sys/queue.h>

/* Each holds at most one reply. One more closes the one that has gone longest without a request. */
#define HTTP_CONNECTIONS_MAX 64
/* For a request's line and headers. */
#define HTTP_REQUEST_BYTES_MAX 16384

struct http {
	void (*write_metrics)(struct buffer *out);
	unsigned int idle_timeout_s;

	struct MHD_Daemon *server;
	TAILQ_HEAD(, visitor) visitors; /* by their last request, oldest first */
	size_t visitor_count;
};

/* Call it once the first two members are set. Takes @listener_fd. Returns 0 or -EIO. */
int http_start(struct http *http, int listener_fd);
void http_stop(struct http *http);

/* Call http_run() when the descriptor is readable, or after the timeout, which may be -1. */
int http_get_fd(const struct http *http);
int http_get_timeout_ms(const struct http *http);
void http_run(struct http *http);
