/*
 * The connections. server.c accepts them, conn.c reads and answers each, turns.c shares out time
 * among users, and quota.c shares out connections and memory.
 */
#pragma once

#include "proto/inventory.h"
#include "proto/rpc.h"

#include <sys/queue.h>
#include <uv.h>

struct conn;
TAILQ_HEAD(conn_list, conn);

/* All connections of one UID. */
struct peer {
	LIST_ENTRY(peer) link;
	TAILQ_ENTRY(peer) turn_link; /* while it has queued connections */
	uid_t uid;
	struct conn_list conns, queued;
	size_t conn_count, queued_bytes;
	uint64_t pass; /* of the loop, in which it has spent: */
	int64_t spent_us;
};

enum conn_state {
	CONN_IDLE,    /* waits for the socket */
	CONN_QUEUED,  /* has a request, and waits for its turn */
	CONN_WAITING, /* for the first probe, or for readings */
	CONN_CLOSED,
};

struct conn {
	uv_poll_t poll;
	struct server *server;
	struct peer *peer;
	TAILQ_ENTRY(conn) link, state_link;
	enum conn_state state;
	int fd, events;

	struct buffer in;
	size_t in_start;      /* of the first line that is not yet answered */
	struct rpc_line line; /* progress through that */
	int64_t asked_us;     /* when the request at hand was first tried; or 0 */
	bool discarding;      /* the rest of a line that is too long */
	bool in_ended;

	/* The output is @out with @shared's text spliced in at @shared_at, which spares a copy. */
	struct buffer out;
	struct inventory *shared;
	size_t shared_at, sent;

	size_t queued_bytes;
	uint64_t stalled_at; /* since when it has kept us waiting, on the loop's clock; or 0 */
	bool subscribed;
	unsigned int changes; /* that a subscriber has yet to be told of */
};

struct server_ops {
	/* As rpc_handler_fn. @conn is NULL for a notification, which gets no reply. */
	int (*call)(void *data, struct conn *conn, const char *method, const json_t *params,
		    struct buffer *out, struct error *err);
	/* Adds a whole line that tells a subscriber of @changes. */
	void (*write_event)(void *data, unsigned int changes, struct buffer *out);
};

struct server {
	const struct server_ops *ops;
	void *data;
	struct {
		uint64_t requests, errors, accepted, refused, dropped;
		size_t connections, subscribers;
	} stats;

	int fd, spare_fd;
	uv_poll_t poll;
	uv_idle_t turn;
	uv_check_t pass_end;
	uv_timer_t sweep, resume;
	uint64_t pass, logged_at;
	LIST_HEAD(, peer) peers;
	bool has_idle_peers;
	TAILQ_HEAD(, peer) turns;
	struct conn_list waiting;
	size_t connections_max, connections_per_uid_max, queued_bytes;
	struct buffer
		spare_out; /* passes from reply to reply, so that idle connections hold none */
};

/* server.c. Call server_start() once the first two members are set; @fd stays the caller's. */
void server_start(struct server *server, uv_loop_t *loop, int fd);
void server_close(struct server *server);
/* Lets the requests that were told to wait try again. */
void server_wake(struct server *server);
/* Tells subscribers, or adds to what a slow one will be told. */
void server_announce(struct server *server, unsigned int changes);
/* Stops unread replies from keeping an old inventory alive. */
void server_unshare(struct server *server);
void server_watch_deadlines(struct server *server);
void server_log(struct server *server, uid_t uid, const char *what);

/* conn.c */
void conn_open(struct server *server, struct peer *peer, int fd);
void conn_close(struct conn *conn); /* safe to call twice */
/* Says why, if the client can be told, and closes. */
void conn_drop(struct conn *conn, enum rpc_code code, const char *why);
/* Does what there is to do, answering at most one request. */
void conn_run(struct conn *conn, bool has_turn);
void conn_check_deadline(struct conn *conn);
void conn_subscribe(struct conn *conn);

/* output.c */
/* Where to add output. */
struct buffer *output_buffer(struct conn *conn);
/* For output that has to wait: moves it out of a buffer that is much larger. */
void output_trim(struct conn *conn);
/* Makes @inventory's text the next part of the output. */
void output_share(struct conn *conn, struct inventory *inventory);
void output_unshare(struct conn *conn);
/* Returns 0 once all is sent, -EAGAIN if the socket is full, or another negative errno. */
int output_flush(struct conn *conn);
/* Tells a client that has no connection of ours why, as far as it will take it at once. */
void output_refuse(int fd, enum rpc_code code, const char *why);

/* turns.c */
void turns_init(struct server *server, uv_loop_t *loop);
void turns_set_state(struct conn *conn, enum conn_state state);
bool turns_may_go_at_once(struct conn *conn, size_t request_bytes);
void turns_charge(struct conn *conn, int64_t spent_us);

/* quota.c */
void quota_init(struct server *server);
/* The peer to which a new connection belongs, or NULL, with the reason, if there is no room. */
struct peer *quota_admit(struct server *server, uid_t uid, struct error *err);
/* Notes what @conn's buffers hold, and drops connections, perhaps this one, to stay in bounds. */
void quota_charge(struct conn *conn);
/* For a connection that closes. A peer with none left lasts until the loop's pass ends. */
void quota_release(struct conn *conn);
void quota_forget_idle_peers(struct server *server);
