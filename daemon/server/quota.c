#include "daemon/server/budget.h"
#include "daemon/server/internal.h"
#include "proto/util/alloc.h"

#include <malloc.h>
#include <sys/param.h>
#include <sys/resource.h>

#define ROOT 0
/* Less is not worth giving back. */
#define TRIM_BYTES_MIN (256 << 10)

void quota_init(struct server *server)
{
	struct rlimit limit = { 0 };
	size_t descriptors;

	getrlimit(RLIMIT_NOFILE, &limit);
	descriptors = MIN(limit.rlim_max, CONNECTIONS_MAX + DESCRIPTORS_RESERVED + GPUS_MAX * 4);
	limit.rlim_cur = descriptors;
	setrlimit(RLIMIT_NOFILE, &limit);
	server->connections_max =
		MIN(CONNECTIONS_MAX, descriptors - MIN(descriptors * 3 / 4, DESCRIPTORS_RESERVED));
	server->connections_per_uid_max = MIN(CONNECTIONS_PER_UID_MAX, server->connections_max / 2);
	LIST_INIT(&server->peers);
}

static struct peer *find_or_add(struct server *server, uid_t uid)
{
	struct peer *peer;

	LIST_FOREACH(peer, &server->peers, link)
		if (peer->uid == uid)
			return peer;
	peer = xcalloc(1, sizeof(*peer));
	peer->uid = uid;
	TAILQ_INIT(&peer->conns);
	LIST_INSERT_HEAD(&server->peers, peer, link);
	return peer;
}

/* Of equals, the one that came first, and root only if there is no other. */
static struct peer *most_connected(struct server *server)
{
	struct peer *peer, *most = LIST_FIRST(&server->peers);

	LIST_FOREACH(peer, &server->peers, link)
		if (peer->conn_count > most->conn_count ||
		    (peer->conn_count == most->conn_count && peer->uid != ROOT))
			most = peer;
	return most;
}

/* Probably one that was leaked. Subscribers are quiet by nature, and go last. */
static struct conn *least_missed(const struct peer *peer)
{
	struct conn *conn, *least = TAILQ_FIRST(&peer->conns);

	TAILQ_FOREACH(conn, &peer->conns, link)
		if (conn->subscribed == least->subscribed ? conn->active_at < least->active_at
							  : least->subscribed)
			least = conn;
	return least;
}

/*
 * When all connections are taken, the user with the most gives one up: for root, for a user who
 * has fewer, and for one who has none, since subordinate UIDs let one person be thousands of users.
 */
static bool make_room(struct server *server, const struct peer *newcomer)
{
	const struct peer *most = most_connected(server);

	if (newcomer->uid != ROOT && newcomer->conn_count &&
	    most->conn_count <= newcomer->conn_count + 1)
		return false;
	conn_drop(least_missed(most), RPC_BUSY,
		  "too many connections, and this user has the most; close some");
	return true;
}

struct peer *quota_admit(struct server *server, uid_t uid, struct error *err)
{
	struct peer *peer = find_or_add(server, uid);

	server->has_idle_peers |= !peer->conn_count;
	if (uid != ROOT && peer->conn_count >= server->connections_per_uid_max)
		error_format(err,
			     "too many connections: the limit is %zu for each user; close some",
			     server->connections_per_uid_max);
	else if (server->stats.connections >= server->connections_max && !make_room(server, peer))
		error_format(err, "too many connections: the limit is %zu; try again later",
			     server->connections_max);
	else
		return peer;
	return NULL;
}

static void set_queued(struct conn *conn, size_t bytes)
{
	conn->peer->queued_bytes += bytes - conn->queued_bytes;
	conn->server->queued_bytes += bytes - conn->queued_bytes;
	conn->queued_bytes = bytes;
}

/* The one that has the most to answer for: its bytes, times how long it has kept us waiting. */
static void drop_worst(struct peer *peer)
{
	struct conn *conn, *worst = NULL;
	uint64_t highest = 0;

	TAILQ_FOREACH(conn, &peer->conns, link) {
		uint64_t waited_ms =
			conn->stalled_at ? uv_now(conn->poll.loop) - conn->stalled_at + 1 : 0;
		uint64_t blame = conn->queued_bytes * (waited_ms + 1);

		if (blame >= highest) {
			highest = blame;
			worst = conn;
		}
	}
	if (worst)
		conn_drop(worst, RPC_LIMIT, "too much is queued for this user; read the replies");
}

static struct peer *largest_holder(struct server *server)
{
	struct peer *peer, *largest = LIST_FIRST(&server->peers);

	LIST_FOREACH(peer, &server->peers, link)
		if (peer->queued_bytes > largest->queued_bytes)
			largest = peer;
	return largest;
}

bool quota_is_tight(const struct conn *conn)
{
	return conn->peer->queued_bytes > TIGHT_BYTES_PER_UID ||
	       conn->server->queued_bytes > TIGHT_BYTES;
}

void quota_charge(struct conn *conn)
{
	set_queued(conn, conn->in.capacity + conn->out.capacity);
	while (conn->peer->queued_bytes > QUEUED_BYTES_PER_UID_MAX)
		drop_worst(conn->peer);
	while (conn->server->queued_bytes > QUEUED_BYTES_MAX)
		drop_worst(largest_holder(conn->server));
}

void quota_release(struct conn *conn)
{
	set_queued(conn, 0);
	TAILQ_REMOVE(&conn->peer->conns, conn, link);
	conn->server->stats.connections--;
	conn->server->has_idle_peers |= !--conn->peer->conn_count;
}

static void forget_idle_peers(struct server *server)
{
	struct peer *next = server->has_idle_peers ? LIST_FIRST(&server->peers) : NULL;

	server->has_idle_peers = false;
	for (struct peer *peer = next; peer; peer = next) {
		next = LIST_NEXT(peer, link);
		if (!peer->conn_count) {
			LIST_REMOVE(peer, link);
			free(peer);
		}
	}
}

static bool has_shrunk(struct server *server)
{
	size_t bytes = server->queued_bytes + server->stats.connections * sizeof(struct conn);

	server->peak_bytes = MAX(server->peak_bytes, bytes);
	return server->peak_bytes > 2 * bytes + TRIM_BYTES_MIN;
}

void quota_end_pass(struct server *server)
{
	forget_idle_peers(server);
	if (has_shrunk(server))
		server_sweep_soon(server);
}

void quota_trim(struct server *server)
{
	if (!has_shrunk(server))
		return;
	server->peak_bytes = 0;
	malloc_trim(0);
}
