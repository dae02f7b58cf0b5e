#include "daemon/server/server.h"

#include "daemon/server/acceptor.h"
#include "daemon/server/budget.h"
#include "daemon/server/conn.h"
#include "daemon/server/output.h"
#include "proto/util/alloc.h"
#include "proto/util/log.h"

#include <malloc.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#define TRIM_DELAY_MS 1000
/* Beside the connections and the reserve, each GPU may keep a few files open. */
#define DESCRIPTORS_WANTED (CONNECTIONS_MAX + DESCRIPTORS_RESERVED + GPUS_MAX * 4)

struct client {
	LIST_ENTRY(client) link;
	struct server *server;
	struct conn *conn;
	uid_t uid;
};

struct server {
	struct acceptor *acceptor;
	struct conn_context context;
	LIST_HEAD(, client) clients;
	struct rpc_cache cache;
	uv_timer_t trim;

	struct conn_totals totals;
	uint64_t accepted, refused, dropped;
	uint64_t logged_at;
};

static void log_turned_away(struct server *server, uid_t uid, const char *why)
{
	uint64_t now = uv_now(server->context.loop);

	if (server->logged_at && now - server->logged_at < LOG_INTERVAL_MS)
		return;
	server->logged_at = now;
	log_warning("turned away a client of UID %u (%ju so far): %s", uid,
		    (uintmax_t)(server->refused + server->dropped), why);
}

/* By itself, malloc would keep the memory that a crowd of clients has left behind. */
static void on_trim(uv_timer_t *timer UNUSED)
{
	malloc_trim(0);
}

static void on_conn_closed(void *data, const char *why)
{
	struct client *client = data;
	struct server *server = client->server;

	if (why) {
		server->dropped++;
		log_turned_away(server, client->uid, why);
	}
	LIST_REMOVE(client, link);
	free(client);
	if (!uv_is_active((uv_handle_t *)&server->trim))
		uv_timer_start(&server->trim, on_trim, TRIM_DELAY_MS, 0);
}

static void add_client(struct server *server, int fd, struct ucred peer)
{
	struct client *client = xmalloc(sizeof(*client));

	*client = (struct client){ .server = server, .uid = peer.uid };
	client->conn = conn_new(&server->context, fd, peer, client);
	if (!client->conn) {
		free(client);
		return;
	}
	LIST_INSERT_HEAD(&server->clients, client, link);
	server->accepted++;
	conn_read_request(client->conn);
}

static void refuse(struct server *server, int fd, uid_t uid, const char *why)
{
	server->refused++;
	log_turned_away(server, uid, why);
	output_send_refusal(fd, RPC_BUSY, why);
	close(fd);
}

static bool has_hung_up(int fd)
{
	return poll(&(struct pollfd){ fd, 0, 0 }, 1, 0) > 0;
}

static void on_accept(void *data, int fd, bool is_last_fd)
{
	struct ucred peer = { .uid = (uid_t)-1, .gid = (gid_t)-1 };
	struct server *server = data;
	struct error err;
	void *displaced;

	/* All users share the backlog, so clients that have already left must be cheap to clear. */
	if (has_hung_up(fd)) {
		server->accepted++;
		close(fd);
		return;
	}
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	if (is_last_fd) {
		refuse(server, fd, peer.uid,
		       "too many connections: gpuinfod is out of file descriptors");
	} else if (quota_admit(server->context.quota, peer.uid, &displaced, &err) < 0) {
		refuse(server, fd, peer.uid, err.message);
	} else {
		if (displaced)
			conn_drop(displaced, RPC_BUSY,
				  "too many connections, and this user has the most; close some");
		add_client(server, fd, peer);
	}
}

/* Returns how many descriptors the process may now have open. */
static size_t raise_descriptor_limit(void)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = MIN(limit.rlim_max, DESCRIPTORS_WANTED);
	setrlimit(RLIMIT_NOFILE, &limit);
	return limit.rlim_cur;
}

struct server *server_new(uv_loop_t *loop, int listener_fd, const struct handler *handler)
{
	struct server *server = xcalloc(1, sizeof(*server));

	server->context = (struct conn_context){
		.loop = loop,
		.scheduler = scheduler_new(loop),
		.quota = quota_new(raise_descriptor_limit()),
		.handler = *handler,
		.cache = &server->cache,
		.totals = &server->totals,
		.on_closed = on_conn_closed,
	};
	uv_timer_init(loop, &server->trim);
	server->trim.data = server;
	if (listener_fd >= 0)
		server->acceptor = acceptor_new(loop, listener_fd, on_accept, server);
	return server;
}

void server_add_client(struct server *server, int fd)
{
	on_accept(server, fd, false);
}

static void on_closed(uv_handle_t *handle)
{
	free(handle->data);
}

void server_close(struct server *server)
{
	if (!server)
		return;
	if (server->acceptor)
		acceptor_close(server->acceptor);
	while (!LIST_EMPTY(&server->clients))
		conn_close(LIST_FIRST(&server->clients)->conn);
	scheduler_close(server->context.scheduler);
	quota_free(server->context.quota);
	rpc_cache_set(&server->cache, NULL);
	uv_close((uv_handle_t *)&server->trim, on_closed);
}

void server_wake(struct server *server)
{
	struct client *client;

	LIST_FOREACH(client, &server->clients, link)
		conn_wake(client->conn);
}

void server_announce(struct server *server, unsigned int changes)
{
	struct client *client;

	LIST_FOREACH(client, &server->clients, link)
		conn_announce(client->conn, changes);
}

void server_cache_result(struct server *server, json_t *result)
{
	rpc_cache_set(&server->cache, result);
}

size_t server_spare_descriptors(const struct server *server)
{
	return quota_spare_descriptors(server->context.quota);
}

struct server_stats server_get_stats(const struct server *server)
{
	return (struct server_stats){
		.requests = server->totals.requests,
		.errors = server->totals.errors,
		.accepted = server->accepted,
		.refused = server->refused,
		.dropped = server->dropped,
		.connections = server->totals.connections,
		.subscribers = server->totals.subscribers,
	};
}
