/* The web server. It has no thread, and is run from the caller's loop. */
#pragma once

#include "proto/util/buffer.h"

struct http;

/* Adds the body of a reply to GET /metrics. */
typedef void http_metrics_fn(struct buffer *out, void *data);

/* Takes @listener_fd. Returns NULL, with errno set, if the server cannot start. */
struct http *http_new(int listener_fd, unsigned int idle_timeout_s, http_metrics_fn *write_metrics,
		      void *data);
void http_free(struct http *http); /* accepts NULL */

/* Call http_run() when the descriptor is readable, or after the timeout, which may be -1. */
int http_get_fd(const struct http *http);
int http_get_timeout_ms(const struct http *http);
void http_run(struct http *http);
