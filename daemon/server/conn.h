/* One client's connection, from the bytes of its requests to those of its replies. */
#pragma once

#include "daemon/server/quota.h"
#include "daemon/server/request.h"
#include "daemon/server/scheduler.h"
#include "proto/wire/rpc.h"

struct conn;

struct conn_totals {
	uint64_t requests, errors;
	size_t connections, subscribers;
};

/* What all connections of a server share. It must outlast them. */
struct conn_context {
	uv_loop_t *loop;
	struct scheduler *scheduler;
	struct quota *quota;
	struct handler handler;
	struct rpc_cache *cache;
	struct conn_totals *totals;
	/* The connection may not be used after this. @why is NULL unless it was dropped. */
	void (*on_closed)(void *data, const char *why);
};

/* Takes @fd, even if it fails and returns NULL. @data is for on_closed(). */
struct conn *conn_new(const struct conn_context *context, int fd, struct ucred peer, void *data);

/* For a new connection, whose request is often there already. This may close it. */
void conn_read_request(struct conn *conn);

void conn_close(struct conn *conn);

/* Closes the connection, after telling the client why unless a reply is half sent. */
void conn_drop(struct conn *conn, enum rpc_code code, const char *why);

/* These are server_wake() and server_announce() for one connection. They never close any. */
void conn_wake(struct conn *conn);
void conn_announce(struct conn *conn, unsigned int changes);
