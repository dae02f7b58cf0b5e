/*
 * A connection reads only while it has no whole request, and answers only once its last reply has
 * been taken. So a client that floods us or never reads holds up only itself, in bounded memory.
 */
#include "daemon/server/conn.h"

#include "daemon/server/budget.h"
#include "daemon/server/input.h"
#include "daemon/server/output.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"

#include <unistd.h>

/* Replies to pipelined requests are sent together, up to about this size. */
#define COALESCE_BYTES 16384
/* libuv has no event for a hang-up alone, but reports one as whichever event was asked for. */
#define HANG_UP UV_PRIORITIZED

enum conn_state {
	CONN_READING,	  /* waits for a request, or for the rest of one */
	CONN_QUEUED,	  /* waits for its turn, or is taking it */
	CONN_DEFERRED,	  /* has a request that the handler cannot answer yet */
	CONN_WRITING,	  /* waits for the client to read */
	CONN_HALF_CLOSED, /* will get no more requests, but stays for its notifications */
	CONN_CLOSED,
};

struct conn {
	const struct conn_context *context;
	void *data;
	enum conn_state state;

	int fd, events;
	uv_poll_t poll;
	uv_timer_t deadline;
	int open_handles;
	struct task turn;
	struct account *account;
	struct account_usage usage;

	struct input input;
	struct buffer output;
	struct rpc_line line;	/* the progress through the input's first line */
	struct request request; /* the one that is being answered */
	unsigned int changes;	/* that a subscriber is yet to be told of */
};

static void on_poll(uv_poll_t *poll, int status, int events);

static void end_request(struct conn *conn)
{
	if (conn->request.release)
		conn->request.release(conn->request.state);
	conn->request = (struct request){ .peer = conn->request.peer,
					  .connected_us = conn->request.connected_us };
}

static void on_handle_closed(uv_handle_t *handle)
{
	struct conn *conn = handle->data;

	if (!--conn->open_handles)
		free(conn);
}

static void close_because(struct conn *conn, const char *why)
{
	conn->state = CONN_CLOSED;
	conn->context->totals->connections--;
	conn->context->totals->subscribers -= conn->usage.subscribed;
	task_cancel(&conn->turn);
	account_close(conn->account);
	uv_close((uv_handle_t *)&conn->poll, on_handle_closed);
	uv_close((uv_handle_t *)&conn->deadline, on_handle_closed);
	close(conn->fd);
	input_free(&conn->input);
	buffer_free(&conn->output);
	end_request(conn);
	conn->context->on_closed(conn->data, why);
}

void conn_close(struct conn *conn)
{
	close_because(conn, NULL);
}

void conn_drop(struct conn *conn, enum rpc_code code, const char *why)
{
	if (!conn->output.len && !conn->line.has_reply)
		output_send_refusal(conn->fd, code, why);
	close_because(conn, why);
}

static void on_deadline(uv_timer_t *timer)
{
	struct conn *conn = timer->data;

	conn_drop(conn, RPC_LIMIT,
		  conn->state == CONN_WRITING
			  ? "a reply was not read in time"
			  : "a request did not end in time; end each with a newline");
}

static void start_deadline(struct conn *conn, uint64_t timeout_ms)
{
	conn->usage.stalled_at = uv_now(conn->context->loop);
	uv_timer_start(&conn->deadline, on_deadline, timeout_ms, 0);
}

static void stop_deadline(struct conn *conn)
{
	conn->usage.stalled_at = 0;
	uv_timer_stop(&conn->deadline);
}

static void watch(struct conn *conn, int events)
{
	if (events != conn->events)
		uv_poll_start(&conn->poll, events, on_poll);
	conn->events = events;
}

static void queue(struct conn *conn)
{
	bool is_prompt = input_is_empty(&conn->input) ||
			 (input_is_one_line(&conn->input, PROMPT_REQUEST_BYTES) &&
			  !conn->line.batch_position);

	conn->state = CONN_QUEUED;
	scheduler_add(conn->context->scheduler, &conn->turn, conn->request.peer.uid,
		      is_prompt ? LANE_PROMPT : LANE_BULK);
}

/* Reports what the connection holds, and drops connections, perhaps this one, to stay in bounds. */
static void enforce_quota(struct conn *conn)
{
	struct conn *victim;

	conn->usage.bytes = input_memory_bytes(&conn->input) + conn->output.capacity;
	account_update(conn->account, &conn->usage);
	while (conn->state != CONN_CLOSED &&
	       (victim = account_find_victim(conn->account, uv_now(conn->context->loop))))
		conn_drop(victim, RPC_LIMIT, "too much is queued for this user; read the replies");
}

/* This may close the connection, so it is the last thing that a callback does. */
static void enter(struct conn *conn, enum conn_state state)
{
	conn->state = state;
	switch (state) {
	case CONN_READING:
		watch(conn, UV_READABLE);
		if (input_is_empty(&conn->input))
			stop_deadline(conn);
		else if (!conn->usage.stalled_at)
			start_deadline(conn, REQUEST_DEADLINE_MS);
		break;
	case CONN_WRITING:
		watch(conn, UV_WRITABLE);
		start_deadline(conn, REPLY_DEADLINE_MS);
		break;
	case CONN_QUEUED:
	case CONN_DEFERRED:
		/*
		 * Changing the events costs system calls, and most clients send nothing until they
		 * have their reply. So the socket stays watched for input until some arrives.
		 */
		watch(conn, conn->events == UV_READABLE ? UV_READABLE : HANG_UP);
		stop_deadline(conn);
		if (state == CONN_QUEUED)
			queue(conn);
		break;
	case CONN_HALF_CLOSED:
		watch(conn, HANG_UP);
		stop_deadline(conn);
		break;
	case CONN_CLOSED:
		conn_close(conn);
		return;
	}
	enforce_quota(conn);
}

/* Returns true if all was sent. If not, the connection has entered another state. */
static bool flush(struct conn *conn)
{
	int r = output_send(conn->fd, &conn->output);

	buffer_shrink(&conn->output);
	if (r < 0)
		enter(conn, r == -EAGAIN ? CONN_WRITING : CONN_CLOSED);
	return r == 0;
}

static void add_notification(struct conn *conn)
{
	const struct handler *handler = &conn->context->handler;
	json_t *params;

	/* It must not land in the middle of a batch's reply. */
	if (!conn->changes || conn->line.has_reply)
		return;
	params = handler->describe_changes(handler->data, conn->changes);
	rpc_write_notification(&conn->output, "changed", params);
	json_decref(params);
	conn->changes = 0;
}

static enum conn_state next_state(const struct conn *conn)
{
	if (input_has_line(&conn->input))
		return CONN_QUEUED;
	if (!input_has_ended(&conn->input))
		return CONN_READING;
	return conn->usage.subscribed ? CONN_HALF_CLOSED : CONN_CLOSED;
}

/* Sends the output, unless more is about to join it, and then enters @state. */
static void flush_and_enter(struct conn *conn, enum conn_state state)
{
	bool may_wait;

	add_notification(conn);
	may_wait = state == CONN_QUEUED && conn->output.len < COALESCE_BYTES &&
		   !account_is_throttled(conn->account);
	if (may_wait || flush(conn))
		enter(conn, state);
}

static int on_call(void *data, const struct rpc_call *call, json_t **result, struct error *err)
{
	struct conn *conn = data;
	const struct handler *handler = &conn->context->handler;

	conn->request.method = call->method;
	conn->request.params = call->params;
	conn->request.is_notification = call->is_notification;
	if (!conn->request.first_tried_us)
		conn->request.first_tried_us = clock_now_us();
	return handler->answer(handler->data, &conn->request, result, err);
}

/* Answers one request of the first line. Returns false if the handler has deferred it. */
static bool answer(struct conn *conn)
{
	const struct rpc_server rpc = { on_call, conn, conn->context->cache };
	struct conn_totals *totals = conn->context->totals;
	size_t len;
	const char *text = input_line(&conn->input, &len);
	enum rpc_outcome outcome = rpc_answer_next(&rpc, &conn->line, text, len, &conn->output);

	if (outcome == RPC_DEFERRED)
		return false;
	totals->requests++;
	totals->errors += outcome == RPC_FAILED;
	conn->usage.active_at = uv_now(conn->context->loop);
	if (conn->request.subscribe) {
		totals->subscribers += !conn->usage.subscribed;
		conn->usage.subscribed = true;
		conn->changes = 0;
	}
	end_request(conn);
	if (!conn->line.batch_position)
		input_consume_line(&conn->input);
	return true;
}

static void receive(struct conn *conn)
{
	input_read(&conn->input, conn->fd, account_is_throttled(conn->account));
}

static void on_turn(void *data)
{
	struct conn *conn = data;

	if (!input_has_line(&conn->input))
		receive(conn);
	if (!input_has_line(&conn->input)) {
		flush_and_enter(conn, next_state(conn));
	} else if (account_is_throttled(conn->account) && !output_has_room(conn->fd)) {
		enter(conn, CONN_WRITING);
	} else {
		stop_deadline(conn);
		flush_and_enter(conn, answer(conn) ? next_state(conn) : CONN_DEFERRED);
	}
}

/* The first bytes are read without waiting for a turn, since they decide the lane. */
void conn_read_request(struct conn *conn)
{
	receive(conn);
	enter(conn, next_state(conn));
}

static void on_poll(uv_poll_t *poll, int status, int events)
{
	struct conn *conn = poll->data;

	if (status < 0 || events & HANG_UP) {
		conn_close(conn);
	} else if (conn->state == CONN_WRITING) {
		stop_deadline(conn);
		if (flush(conn))
			flush_and_enter(conn, next_state(conn));
	} else if (conn->state != CONN_READING) {
		watch(conn, HANG_UP);
	} else if (input_is_empty(&conn->input)) {
		conn_read_request(conn);
	} else {
		queue(conn);
	}
}

void conn_wake(struct conn *conn)
{
	if (conn->state == CONN_DEFERRED)
		queue(conn);
}

void conn_announce(struct conn *conn, unsigned int changes)
{
	if (!conn->usage.subscribed || conn->state == CONN_CLOSED)
		return;
	conn->changes |= changes;
	if (conn->state != CONN_QUEUED && conn->state != CONN_WRITING)
		queue(conn);
}

struct conn *conn_new(const struct conn_context *context, int fd, struct ucred peer, void *data)
{
	struct conn *conn = xmalloc(sizeof(*conn));

	*conn = (struct conn){ .context = context,
			       .data = data,
			       .state = CONN_READING,
			       .fd = fd,
			       .open_handles = 2,
			       .usage.active_at = uv_now(context->loop),
			       .request = { .peer = peer, .connected_us = clock_now_us() } };
	if (uv_poll_init(context->loop, &conn->poll, fd) < 0) {
		close(fd);
		free(conn);
		return NULL;
	}
	uv_timer_init(context->loop, &conn->deadline);
	conn->poll.data = conn->deadline.data = conn;
	task_init(&conn->turn, on_turn, conn);
	conn->account = account_open(context->quota, peer.uid, conn);
	account_update(conn->account, &conn->usage);
	context->totals->connections++;
	watch(conn, UV_READABLE);
	return conn;
}
