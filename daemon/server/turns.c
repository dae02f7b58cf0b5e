/*
 * A small request is answered as it arrives. Whatever else there is to do (pipelines, batches,
 * large requests, a user who has had a full slice) is queued, and the queue gets a short slice of
 * each pass of the loop, user by user.
 */
#include "daemon/server/budget.h"
#include "daemon/server/server.h"
#include "proto/base/clock.h"

static void on_turn(uv_idle_t *idle)
{
	struct server *server = idle->data;
	int64_t end_us = clock_now_us() + QUEUE_SLICE_US;
	struct peer *peer;

	while ((peer = TAILQ_FIRST(&server->turns)) && clock_now_us() < end_us) {
		struct conn *conn = TAILQ_FIRST(&peer->queued);

		TAILQ_REMOVE(&server->turns, peer, turn_link);
		TAILQ_INSERT_TAIL(&server->turns, peer, turn_link);
		turns_set_state(conn, CONN_IDLE);
		conn_run(conn, true);
	}
	if (TAILQ_EMPTY(&server->turns))
		uv_idle_stop(idle);
}

static void on_pass_end(uv_check_t *check)
{
	struct server *server = check->data;

	server->pass++;
	quota_forget_idle_peers(server);
}

void turns_init(struct server *server, uv_loop_t *loop)
{
	TAILQ_INIT(&server->turns);
	TAILQ_INIT(&server->waiting);
	uv_idle_init(loop, &server->turn);
	uv_check_init(loop, &server->pass_end);
	server->turn.data = server->pass_end.data = server;
	uv_check_start(&server->pass_end, on_pass_end);
}

void turns_set_state(struct conn *conn, enum conn_state state)
{
	struct server *server = conn->server;
	struct peer *peer = conn->peer;

	if (state == conn->state)
		return;
	if (conn->state == CONN_WAITING)
		TAILQ_REMOVE(&server->waiting, conn, state_link);
	if (conn->state == CONN_QUEUED) {
		TAILQ_REMOVE(&peer->queued, conn, state_link);
		if (TAILQ_EMPTY(&peer->queued))
			TAILQ_REMOVE(&server->turns, peer, turn_link);
	}
	conn->state = state;
	if (state == CONN_WAITING)
		TAILQ_INSERT_TAIL(&server->waiting, conn, state_link);
	if (state == CONN_QUEUED) {
		if (TAILQ_EMPTY(&peer->queued))
			TAILQ_INSERT_TAIL(&server->turns, peer, turn_link);
		TAILQ_INSERT_TAIL(&peer->queued, conn, state_link);
		uv_idle_start(&server->turn, on_turn);
	}
}

bool turns_may_go_at_once(struct conn *conn, size_t request_bytes)
{
	struct peer *peer = conn->peer;

	if (peer->pass != conn->server->pass) {
		peer->pass = conn->server->pass;
		peer->spent_us = 0;
	}
	return conn->state == CONN_IDLE && conn->events != UV_WRITABLE &&
	       request_bytes <= PROMPT_REQUEST_BYTES && peer->spent_us < PROMPT_SLICE_US;
}

void turns_charge(struct conn *conn, int64_t spent_us)
{
	conn->peer->spent_us += spent_us;
}
