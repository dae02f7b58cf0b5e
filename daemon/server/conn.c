/*
 * A connection reads only while it has no whole request, and answers only while its last reply has
 * been taken. So a client that floods or never reads holds up itself, with bounded memory.
 */
#include "daemon/server/budget.h"
#include "daemon/server/internal.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"

#include <unistd.h>

/* Replies to pipelined requests are sent together, up to about this size. */
#define COALESCE_BYTES 16384
/* libuv has no event for a hang-up alone, but reports one as whichever event was asked for. */
#define HANG_UP UV_PRIORITIZED

#define STRINGIFY(x) #x
#define TEXT_OF(x) STRINGIFY(x)

static void on_poll(uv_poll_t *poll, int status, int events);

static void on_closed(uv_handle_t *handle)
{
	free(handle->data);
}

static void end_request(struct conn *conn)
{
	if (conn->request.release)
		conn->request.release(conn->request.state);
	conn->request = (struct request){ .peer = conn->request.peer };
}

void conn_close(struct conn *conn)
{
	if (conn->state == CONN_CLOSED)
		return;
	turns_set_state(conn, CONN_CLOSED);
	conn->server->stats.subscribers -= conn->subscribed;
	quota_release(conn);
	uv_close((uv_handle_t *)&conn->poll, on_closed);
	close(conn->fd);
	end_request(conn);
	buffer_free(&conn->in);
	buffer_free(&conn->out);
}

void conn_drop(struct conn *conn, enum rpc_code code, const char *why)
{
	conn->server->stats.dropped++;
	server_log(conn->server, conn->peer->uid, why);
	if (!conn->out.len && !conn->line.answered)
		output_refuse(conn->fd, code, why);
	conn_close(conn);
}

static void subscribe(struct conn *conn)
{
	conn->server->stats.subscribers += !conn->subscribed;
	conn->subscribed = true;
	conn->changes = 0;
}

void conn_check_deadline(struct conn *conn)
{
	uint64_t waited_ms = uv_now(conn->poll.loop) - conn->stalled_at;

	if (conn->events == UV_WRITABLE && waited_ms >= REPLY_DEADLINE_MS)
		conn_drop(conn, RPC_LIMIT, "a reply was not read in time");
	else if (conn->events != UV_WRITABLE && waited_ms >= REQUEST_DEADLINE_MS)
		conn_drop(conn, RPC_LIMIT,
			  "a request did not end in time; end each with a newline");
}

/* Ends a run. @stalled says that it is the client's move. */
static void rest(struct conn *conn, enum conn_state state, int events, bool stalled)
{
	turns_set_state(conn, state);
	if (events != conn->events)
		uv_poll_start(&conn->poll, conn->events = events, on_poll);
	if (!stalled) {
		conn->stalled_at = 0;
	} else if (!conn->stalled_at) {
		conn->stalled_at = uv_now(conn->poll.loop);
		server_sweep_soon(conn->server);
	}
	output_trim(conn);
	quota_charge(conn);
}

/* Returns false if the run is over, since the socket is full or broken. */
static bool flush(struct conn *conn)
{
	int r = output_flush(conn);

	if (r == -EAGAIN)
		rest(conn, CONN_IDLE, UV_WRITABLE, true);
	else if (r < 0)
		conn_close(conn);
	return r == 0;
}

static int on_call(void *data, const struct rpc_call *call, json_t **result, struct error *err)
{
	struct conn *conn = data;
	const struct handler *handler = &conn->server->handler;

	conn->request.method = call->method;
	conn->request.params = call->params;
	conn->request.is_notification = call->is_notification;
	return handler->answer(handler->data, &conn->request, result, err);
}

/* Returns false if the request has to wait. */
static bool answer(struct conn *conn, size_t len)
{
	struct rpc_step step = { on_call, conn, output_buffer(conn), &conn->server->cache, false };
	enum rpc_progress progress = RPC_DONE;

	if (!conn->request.first_tried_us)
		conn->request.first_tried_us = clock_now_us();
	if (len <= REQUEST_BYTES_MAX) {
		progress = rpc_step(&conn->line, conn->in.data + conn->in_start, len, &step);
	} else {
		rpc_write_refusal(
			&conn->out, RPC_LIMIT,
			"the request is longer than " TEXT_OF(REQUEST_BYTES_MAX) " bytes");
		step.failed = true;
	}
	if (progress == RPC_WAIT)
		return false;
	if (conn->request.subscribe)
		subscribe(conn);
	end_request(conn);
	conn->active_at = uv_now(conn->poll.loop);
	conn->server->stats.requests++;
	conn->server->stats.errors += step.failed;
	if (progress == RPC_DONE)
		input_consume_line(conn, len);
	return true;
}

static void rest_without_request(struct conn *conn)
{
	input_trim(conn);
	if (!conn->in_ended)
		rest(conn, CONN_IDLE, UV_READABLE, input_is_midway(conn));
	else if (conn->subscribed)
		rest(conn, CONN_IDLE, HANG_UP, false);
	else
		conn_close(conn);
}

/* Listening on spares four system calls to a client that sends nothing meanwhile. */
static void rest_with_request(struct conn *conn, enum conn_state state)
{
	rest(conn, state, conn->events == UV_READABLE ? UV_READABLE : HANG_UP, false);
}

static void add_event(struct conn *conn)
{
	const struct handler *handler = &conn->server->handler;
	json_t *params;

	/* It must not land in the middle of a batch's reply. */
	if (!conn->changes || conn->line.answered)
		return;
	params = handler->describe_changes(handler->data, conn->changes);
	rpc_write_notification(output_buffer(conn), "changed", params);
	json_decref(params);
	conn->changes = 0;
}

static bool may_coalesce(const struct conn *conn)
{
	return conn->out.len < COALESCE_BYTES && !quota_is_tight(conn);
}

/* Sends what there is, and rests in @state if a request is left. */
static void end_run(struct conn *conn, enum conn_state state)
{
	size_t len;
	bool has_request = input_find_line(conn, &len);

	add_event(conn);
	if (!(has_request && state == CONN_BACKLOGGED && may_coalesce(conn)) && !flush(conn))
		return;
	if (has_request)
		rest_with_request(conn, state);
	else
		rest_without_request(conn);
}

static bool is_small_and_alone(const struct conn *conn, size_t len)
{
	return len <= PROMPT_REQUEST_BYTES && input_held(conn) <= len + 1;
}

void conn_run(struct conn *conn, bool has_turn)
{
	bool was_blocked = conn->events == UV_WRITABLE;
	size_t len;

	if (was_blocked && !flush(conn))
		return;
	if (has_turn && input_is_midway(conn) && !input_find_line(conn, &len))
		input_receive(conn);
	if (!input_find_line(conn, &len))
		end_run(conn, CONN_IDLE);
	else if (!has_turn && (was_blocked || !is_small_and_alone(conn, len)))
		end_run(conn, CONN_BACKLOGGED);
	else if (!has_turn && !turns_may_go_at_once(conn))
		end_run(conn, CONN_QUEUED);
	else if (quota_is_tight(conn) && !output_has_room(conn))
		rest(conn, CONN_IDLE, UV_WRITABLE, true);
	else
		end_run(conn, answer(conn, len) ? CONN_BACKLOGGED : CONN_WAITING);
}

static void serve(struct conn *conn, bool readable)
{
	int64_t started_us = clock_now_us();

	if (readable)
		input_receive(conn);
	conn_run(conn, false);
	turns_charge(conn, clock_now_us() - started_us);
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
	struct conn *conn = poll->data;

	if (status < 0 || events & HANG_UP)
		conn_close(conn);
	else if (conn->state != CONN_IDLE)
		rest(conn, conn->state, HANG_UP, conn->stalled_at);
	else if (events & UV_READABLE && input_is_midway(conn) && !turns_may_go_at_once(conn))
		rest(conn, CONN_BACKLOGGED, HANG_UP, true); /* to read on in its turn */
	else
		serve(conn, events & UV_READABLE);
}

void conn_open(struct server *server, struct peer *peer, int fd)
{
	struct conn *conn = xcalloc(1, sizeof(*conn));

	if (uv_poll_init(server->poll.loop, &conn->poll, fd) < 0) {
		close(fd);
		free(conn);
		return;
	}
	conn->poll.data = conn;
	conn->server = server;
	conn->peer = peer;
	conn->fd = fd;
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &conn->request.peer,
		   &(socklen_t){ sizeof(struct ucred) });
	conn->active_at = uv_now(conn->poll.loop);
	TAILQ_INSERT_TAIL(&peer->conns, conn, link);
	peer->conn_count++;
	server->stats.connections++;
	server->stats.accepted++;
	/* The request is often there already. */
	serve(conn, true);
}
