/*
 * The JSON-RPC server. It accepts connections, shares time and memory fairly among users, and hands
 * each request to a handler that takes and returns values.
 */
#pragma once

#include "daemon/server/request.h"

#include <uv.h>

struct server;

struct server_stats {
	uint64_t requests, errors;
	uint64_t accepted, refused, dropped; /* connections, since the start */
	size_t connections, subscribers;     /* at present */
};

/* @listener_fd stays the caller's, and is -1 if there is none. @handler is copied. */
struct server *server_new(uv_loop_t *loop, int listener_fd, const struct handler *handler);

/* Serves the connected socket @fd, which must not block, and takes it. */
void server_add_client(struct server *server, int fd);

/* Closes all connections. The server is freed in the loop's next pass. Accepts NULL. */
void server_close(struct server *server);

/* Has every request that was answered with -EAGAIN tried again soon, but not within this call. */
void server_wake(struct server *server);

/*
 * Has each subscriber notified soon. The bits of @changes are the handler's own. A subscriber that
 * is slow to read gets one notification with all the bits that it has missed.
 */
void server_announce(struct server *server, unsigned int changes);

/*
 * Says that the handler will return this very object often, so that its text is made only once. The
 * server keeps a reference until the next call, and @result must not change meanwhile.
 */
void server_cache_result(struct server *server, json_t *result);

/* How many files the rest of the daemon may keep open for good, without costing any client. */
size_t server_spare_descriptors(const struct server *server);

struct server_stats server_get_stats(const struct server *server);
