/* What passes between the server and the code that answers its requests. */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

struct request {
	/* These three are valid only during one call of the handler. */
	const char *method;
	const json_t *params; /* or NULL */
	bool is_notification; /* it has no id, so its result or error is thrown away */

	struct ucred peer;	/* as they were when the client connected */
	int64_t connected_us;	/* when the connection was accepted, by clock_now_us() */
	int64_t first_tried_us; /* when the handler first saw this request, by the same clock */

	/*
	 * The handler may set these two, and finds them again when a request that had to wait is
	 * tried again. The server calls release(state) when the request has been answered or its
	 * connection closes.
	 */
	void *state;
	void (*release)(void *state);

	/* The handler sets this to have the connection notified of changes from now on. */
	bool subscribe;
};

struct handler {
	/*
	 * Sets *result to a new reference and returns 0, or fails with a negative errno and a
	 * message. With -EAGAIN, which needs no message, it is called again after server_wake(),
	 * and perhaps sooner. It may leave *result NULL for a notification.
	 */
	int (*answer)(void *data, struct request *request, json_t **result, struct error *err);

	/* Returns a new reference to the params of the "changed" notification for @changes. */
	json_t *(*describe_changes)(void *data, unsigned int changes);

	void *data;
};
