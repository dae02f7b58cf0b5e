/*
 * A small request is answered as it arrives, until its user has had a slice of the loop's pass.
 * Whatever else there is to do waits in a lane, and the lanes together get a short slice of each
 * pass. The lane that has had the least time goes first, so neither many requests nor costly ones
 * buy a user more of it.
 */
#include "daemon/server/budget.h"
#include "daemon/server/internal.h"
#include "proto/util/clock.h"

static struct lane *neediest_lane(const struct server *server)
{
	struct lane *lane, *neediest = TAILQ_FIRST(&server->lanes);

	TAILQ_FOREACH(lane, &server->lanes, link)
		if (lane->used_us < neediest->used_us)
			neediest = lane;
	return neediest;
}

static int64_t cpu_time_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* A reply often wakes its client on our own CPU, and the lane must not pay for that time. */
static int64_t cost_of(int64_t elapsed_us, int64_t cpu_at_start_us)
{
	return elapsed_us < QUEUE_SLICE_US ? elapsed_us : cpu_time_us() - cpu_at_start_us;
}

static void on_turn(uv_idle_t *idle)
{
	struct server *server = idle->data;
	int64_t now_us = clock_now_us(), end_us = now_us + QUEUE_SLICE_US, cpu_us = cpu_time_us();
	struct lane *lane;

	while (now_us < end_us && (lane = neediest_lane(server))) {
		struct conn *conn = TAILQ_FIRST(&lane->conns);
		int64_t started_us = now_us;

		server->least_used_us = lane->used_us;
		turns_set_state(conn, CONN_IDLE);
		conn_run(conn, true);
		now_us = clock_now_us();
		lane->used_us += cost_of(now_us - started_us, cpu_us);
	}
	if (TAILQ_EMPTY(&server->lanes))
		uv_idle_stop(idle);
}

static void on_pass_end(uv_check_t *check)
{
	struct server *server = check->data;

	server->pass++;
	quota_end_pass(server);
}

void turns_init(struct server *server, uv_loop_t *loop)
{
	TAILQ_INIT(&server->lanes);
	TAILQ_INIT(&server->waiting);
	uv_idle_init(loop, &server->turn);
	uv_check_init(loop, &server->pass_end);
	server->turn.data = server->pass_end.data = server;
	uv_check_start(&server->pass_end, on_pass_end);
}

static struct lane *lane_of(const struct conn *conn)
{
	if (conn->state == CONN_QUEUED)
		return &conn->peer->queued;
	return conn->state == CONN_BACKLOGGED ? &conn->peer->backlogged : NULL;
}

static void leave_lane(struct lane *lane, struct conn *conn)
{
	TAILQ_REMOVE(&lane->conns, conn, state_link);
	if (TAILQ_EMPTY(&lane->conns))
		TAILQ_REMOVE(&conn->server->lanes, lane, link);
}

static void join_lane(struct lane *lane, struct conn *conn)
{
	struct server *server = conn->server;

	if (TAILQ_EMPTY(&lane->conns)) {
		TAILQ_INIT(&lane->conns);
		TAILQ_INSERT_TAIL(&server->lanes, lane, link);
		/* Time that it had no use for is not saved up. */
		if (lane->used_us < server->least_used_us)
			lane->used_us = server->least_used_us;
	}
	TAILQ_INSERT_TAIL(&lane->conns, conn, state_link);
	uv_idle_start(&server->turn, on_turn);
}

void turns_set_state(struct conn *conn, enum conn_state state)
{
	if (state == conn->state)
		return;
	if (conn->state == CONN_WAITING)
		TAILQ_REMOVE(&conn->server->waiting, conn, state_link);
	else if (lane_of(conn))
		leave_lane(lane_of(conn), conn);
	conn->state = state;
	if (state == CONN_WAITING)
		TAILQ_INSERT_TAIL(&conn->server->waiting, conn, state_link);
	else if (lane_of(conn))
		join_lane(lane_of(conn), conn);
}

static int64_t *spent_in_pass(const struct conn *conn)
{
	struct peer *peer = conn->peer;

	if (peer->pass != conn->server->pass) {
		peer->pass = conn->server->pass;
		peer->spent_us = 0;
	}
	return &peer->spent_us;
}

bool turns_may_go_at_once(struct conn *conn)
{
	return *spent_in_pass(conn) < PROMPT_SLICE_US;
}

void turns_charge(struct conn *conn, int64_t spent_us)
{
	*spent_in_pass(conn) += spent_us;
}
