/*
 * The connections. server.c accepts them, and conn.c takes each from input.c's lines to output.c's
 * replies. turns.c shares out time among users, and quota.c connections and memory.
 */
#pragma once

#include "daemon/server/server.h"
#include "proto/wire/rpc.h"

#include <sys/queue.h>
#include <uv.h>

struct conn;
TAILQ_HEAD(conn_list, conn);

/* Connections that take turns. */
struct lane {
	TAILQ_ENTRY(lane) link; /* while it has any */
	struct conn_list conns;
	int64_t used_us;
};

/* All connections of one UID. */
struct peer {
	LIST_ENTRY(peer) link;
	uid_t uid;
	struct conn_list conns;
	/* Two, so that a user's bulk work does not hold up their own small requests. */
	struct lane queued, backlogged;
	size_t conn_count, queued_bytes;
	uint64_t pass; /* of the loop, in which it has spent: */
	int64_t spent_us;
};

enum conn_state {
	CONN_IDLE,	 /* waits for the socket */
	CONN_QUEUED,	 /* has a small request or an event, and waits for its turn */
	CONN_BACKLOGGED, /* likewise, with a large request, a batch or a pipeline */
	CONN_WAITING,	 /* for the first probe, or for readings */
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
	struct request request;
	bool discarding; /* the rest of a line that is too long */
	bool in_ended;

	struct buffer out;
	size_t sent;

	size_t queued_bytes;
	uint64_t active_at;  /* when it connected or last had an answer, on the loop's clock */
	uint64_t stalled_at; /* since when it has kept us waiting; or 0 */
	bool subscribed;
	unsigned int changes; /* that a subscriber has yet to be told of */
};

struct server {
	struct handler handler;
	struct server_stats stats;

	int fd, spare_fd;
	uv_poll_t poll;
	uv_idle_t turn;
	uv_check_t pass_end;
	uv_timer_t sweep, resume;
	uint64_t pass, logged_at;
	LIST_HEAD(, peer) peers;
	bool has_idle_peers;
	TAILQ_HEAD(, lane) lanes;
	int64_t least_used_us;
	struct conn_list waiting;
	size_t connections_max, connections_per_uid_max, queued_bytes, peak_bytes;
	/* Passes from reply to reply, so that idle connections hold none. */
	struct buffer spare_out;
	struct rpc_cache cache;
};

/* server.c */
/* Has deadlines checked, and spare memory given back, within a second. */
void server_sweep_soon(struct server *server);
void server_log(struct server *server, uid_t uid, const char *what);

/* conn.c */
void conn_open(struct server *server, struct peer *peer, int fd);
void conn_close(struct conn *conn); /* safe to call twice */
/* Says why, if the client can be told, and closes. */
void conn_drop(struct conn *conn, enum rpc_code code, const char *why);
/* Does what there is to do, answering at most one request. */
void conn_run(struct conn *conn, bool has_turn);
void conn_check_deadline(struct conn *conn);

/* input.c */
void input_receive(struct conn *conn);
/* The bytes, from in_start on, that are not yet answered. */
size_t input_held(const struct conn *conn);
/* Whether a line has begun that is not yet answered, or not yet skipped. */
bool input_is_midway(const struct conn *conn);
/* Finds the first line. The last one needs no newline if the client has shut its side. */
bool input_find_line(const struct conn *conn, size_t *len);
void input_consume_line(struct conn *conn, size_t len);
/* Frees the room of the lines that were consumed. */
void input_trim(struct conn *conn);

/* output.c */
/* Where to add output. */
struct buffer *output_buffer(struct conn *conn);
/* For output that has to wait: moves it out of a buffer that is much larger. */
void output_trim(struct conn *conn);
/* Whether the client has read enough that the socket would take a usual reply whole. */
bool output_has_room(const struct conn *conn);
/* Returns 0 once all is sent, -EAGAIN if the socket is full, or another negative errno. */
int output_flush(struct conn *conn);
/* Tells a client that has no connection of ours why, as far as it will take it at once. */
void output_refuse(int fd, enum rpc_code code, const char *why);

/* turns.c */
void turns_init(struct server *server, uv_loop_t *loop);
void turns_set_state(struct conn *conn, enum conn_state state);
bool turns_may_go_at_once(struct conn *conn);
void turns_charge(struct conn *conn, int64_t spent_us);

/* quota.c */
void quota_init(struct server *server);
/* The peer to which a new connection belongs, or NULL, with the reason, if there is no room. */
struct peer *quota_admit(struct server *server, uid_t uid, struct error *err);
/* Notes what @conn's buffers hold, and drops connections, perhaps this one, to stay in bounds. */
void quota_charge(struct conn *conn);
/* For a connection that closes. A peer with none left lasts until the loop's pass ends. */
void quota_release(struct conn *conn);
void quota_end_pass(struct server *server);
/* Whether @conn should leave in its socket what can stay there, at some cost in speed. */
bool quota_is_tight(const struct conn *conn);
/* Gives memory back to the system if a crowd has left. */
void quota_trim(struct server *server);
