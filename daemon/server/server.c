#include "daemon/server/internal.h"

#include "daemon/server/budget.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/log.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define SWEEP_INTERVAL_MS 1000
#define RESUME_MS 100

void server_log(struct server *server, uid_t uid, const char *what)
{
	uint64_t now = uv_now(server->poll.loop);

	if (server->logged_at && now - server->logged_at < LOG_INTERVAL_MS)
		return;
	server->logged_at = now;
	log_warning("turned away a client of UID %u (%ju so far): %s", uid,
		    (uintmax_t)(server->stats.refused + server->stats.dropped), what);
}

/* @fn may close any connection: a closed one is freed only after the loop's pass. */
static void each_conn(struct server *server, void (*fn)(struct conn *conn, unsigned int argument),
		      unsigned int argument)
{
	struct conn **conns = xcalloc(server->stats.connections, sizeof(struct conn *)), *conn;
	struct peer *peer;
	size_t count = 0;

	LIST_FOREACH(peer, &server->peers, link)
		TAILQ_FOREACH(conn, &peer->conns, link)
			conns[count++] = conn;
	for (size_t i = 0; i < count; i++)
		if (conns[i]->state != CONN_CLOSED)
			fn(conns[i], argument);
	free(conns);
}

static void check_deadline(struct conn *conn, unsigned int argument UNUSED)
{
	if (!conn->stalled_at)
		return;
	server_sweep_soon(conn->server);
	conn_check_deadline(conn);
}

static void on_sweep(uv_timer_t *timer)
{
	each_conn(timer->data, check_deadline, 0);
	quota_trim(timer->data);
}

void server_sweep_soon(struct server *server)
{
	if (!uv_is_active((uv_handle_t *)&server->sweep))
		uv_timer_start(&server->sweep, on_sweep, SWEEP_INTERVAL_MS, 0);
}

void server_wake(struct server *server)
{
	while (!TAILQ_EMPTY(&server->waiting))
		turns_set_state(TAILQ_FIRST(&server->waiting), CONN_QUEUED);
}

static void announce(struct conn *conn, unsigned int changes)
{
	if (!conn->subscribed)
		return;
	conn->changes |= changes;
	if (conn->state != CONN_BACKLOGGED && conn->events != UV_WRITABLE)
		turns_set_state(conn, CONN_QUEUED);
}

void server_announce(struct server *server, unsigned int changes)
{
	if (server->stats.subscribers)
		each_conn(server, announce, changes);
}

void server_cache_result(struct server *server, json_t *result)
{
	rpc_cache_set(&server->cache, result);
}

struct server_stats server_get_stats(const struct server *server)
{
	return server->stats;
}

static void admit(struct server *server, int fd, const char *refusal)
{
	struct ucred client = { .uid = (uid_t)-1 };
	struct peer *peer = NULL;
	struct error err;

	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &client, &(socklen_t){ sizeof(client) });
	if (!refusal)
		peer = quota_admit(server, client.uid, &err);
	if (peer) {
		conn_open(server, peer, fd);
		return;
	}
	server->stats.refused++;
	server_log(server, client.uid, refusal ? refusal : err.message);
	output_refuse(fd, RPC_BUSY, refusal ? refusal : err.message);
	close(fd);
}

static void on_connection(uv_poll_t *handle, int status, int events);

static void on_resume(uv_timer_t *timer)
{
	struct server *server = timer->data;

	if (server->spare_fd < 0)
		server->spare_fd = fcntl(server->fd, F_DUPFD_CLOEXEC, 0);
	uv_poll_start(&server->poll, UV_READABLE, on_connection);
}

/* A client that is left in the backlog would wake the loop without end, and never learn why. */
static void refuse_for_descriptors(struct server *server)
{
	int fd;

	if (server->spare_fd >= 0)
		close(server->spare_fd);
	fd = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC);
	if (fd >= 0) {
		admit(server, fd, "too many connections: gpuinfod is out of file descriptors");
	} else if (errno != EAGAIN) {
		uv_poll_stop(&server->poll);
		uv_timer_start(&server->resume, on_resume, RESUME_MS, 0);
	}
	server->spare_fd = fcntl(server->fd, F_DUPFD_CLOEXEC, 0);
}

static bool has_left(int fd)
{
	return poll(&(struct pollfd){ fd, 0, 0 }, 1, 0) > 0;
}

/*
 * All users share the backlog. To keep it short, a client that has left again must cost us less
 * than it cost its sender. The first of a pass is spared the check, being usually the only one.
 */
static void on_connection(uv_poll_t *handle, int status UNUSED, int events UNUSED)
{
	struct server *server = handle->data;
	int64_t end_us = clock_now_us() + ACCEPT_SLICE_US;

	for (bool first = true; first || clock_now_us() < end_us; first = false) {
		int fd = accept4(server->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

		if (fd < 0) {
			if (errno != EAGAIN && errno != ECONNABORTED && errno != EINTR)
				refuse_for_descriptors(server);
			return;
		}
		if (first || !has_left(fd)) {
			admit(server, fd, NULL);
		} else {
			server->stats.accepted++;
			close(fd);
		}
	}
}

struct server *server_new(uv_loop_t *loop, int fd, const struct handler *handler)
{
	struct server *server = xcalloc(1, sizeof(*server));

	server->handler = *handler;
	server->fd = fd;
	server->spare_fd = -1;
	quota_init(server);
	turns_init(server, loop);
	uv_poll_init(loop, &server->poll, fd);
	uv_timer_init(loop, &server->sweep);
	uv_timer_init(loop, &server->resume);
	server->poll.data = server->sweep.data = server->resume.data = server;
	on_resume(&server->resume);
	return server;
}

static void close_conn(struct conn *conn, unsigned int argument UNUSED)
{
	conn_close(conn);
}

static void on_closed(uv_handle_t *handle)
{
	free(handle->data);
}

void server_close(struct server *server)
{
	if (!server)
		return;
	each_conn(server, close_conn, 0);
	rpc_cache_set(&server->cache, NULL);
	quota_end_pass(server);
	uv_close((uv_handle_t *)&server->poll, on_closed);
	uv_close((uv_handle_t *)&server->turn, NULL);
	uv_close((uv_handle_t *)&server->pass_end, NULL);
	uv_close((uv_handle_t *)&server->sweep, NULL);
	uv_close((uv_handle_t *)&server->resume, NULL);
	if (server->spare_fd >= 0)
		close(server->spare_fd);
	buffer_free(&server->spare_out);
}
