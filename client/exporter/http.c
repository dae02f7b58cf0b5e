#include "client/exporter/http.h"

#include "client/common/metrics/metrics.h"
#include "proto/util/alloc.h"

#include <limits.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/queue.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

/* Each holds at most one reply. One more closes the one that has gone longest without a request. */
#define HTTP_CONNECTIONS_MAX 64
/* This is the room for a request's line and headers. */
#define HTTP_REQUEST_BYTES_MAX 16384

struct peer {
	TAILQ_ENTRY(peer) link;
	int fd;
	bool listed; /* false once it has been shut down */
};

struct http {
	struct MHD_Daemon *server;
	http_metrics_fn *write_metrics;
	void *data;
	TAILQ_HEAD(, peer) peers; /* by their last request, oldest first */
	size_t peer_count;
};

static void remove_from_list(struct http *http, struct peer *peer)
{
	if (!peer->listed)
		return;
	TAILQ_REMOVE(&http->peers, peer, link);
	peer->listed = false;
	http->peer_count--;
}

/*
 * libmicrohttpd stops accepting at its own limit, and each byte renews its timeout, so whoever held
 * every connection open could keep Prometheus out. A full list therefore loses its oldest entry.
 */
static void move_to_end_of_list(struct http *http, struct peer *peer)
{
	remove_from_list(http, peer);
	if (http->peer_count == HTTP_CONNECTIONS_MAX) {
		shutdown(TAILQ_FIRST(&http->peers)->fd, SHUT_RDWR);
		remove_from_list(http, TAILQ_FIRST(&http->peers));
	}
	TAILQ_INSERT_TAIL(&http->peers, peer, link);
	peer->listed = true;
	http->peer_count++;
}

static void on_connection(void *http, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode event)
{
	struct peer *peer = *context;

	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		remove_from_list(http, peer);
		free(peer);
		return;
	}
	*context = peer = xcalloc(1, sizeof(*peer));
	peer->fd =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	move_to_end_of_list(http, peer);
}

/* Takes @body's memory. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned int status,
			       const char *type, struct buffer *body)
{
	struct MHD_Response *response =
		MHD_create_response_from_buffer(body->len, body->data, MHD_RESPMEM_MUST_FREE);
	enum MHD_Result result;

	if (!response) {
		buffer_free(body);
		return MHD_NO;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
	if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	result = MHD_queue_response(connection, status, response);
	MHD_destroy_response(response);
	return result;
}

static enum MHD_Result respond_with_usage(struct MHD_Connection *connection, unsigned int status)
{
	struct buffer body = { 0 };

	buffer_puts(&body, "This is gpuinfo-exporter. GET /metrics.\n");
	return respond(connection, status, PLAIN_TEXT, &body);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version UNUSED,
				  const char *upload UNUSED, size_t *upload_len, void **state)
{
	struct http *http = data;
	struct buffer body = { 0 };

	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return respond_with_usage(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
	/* A reply to the first call, which comes with the headers, would close the connection. */
	if (!*state || *upload_len) {
		*state = http;
		return *upload_len ? MHD_NO : MHD_YES;
	}
	move_to_end_of_list(http,
			    MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
				    ->socket_context);
	if (strcmp(path, "/metrics") != 0)
		return respond_with_usage(connection,
					  strcmp(path, "/") ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK);
	http->write_metrics(&body, http->data);
	return respond(connection, MHD_HTTP_OK, METRICS_CONTENT_TYPE, &body);
}

struct http *http_new(int listener_fd, unsigned int idle_timeout_s, http_metrics_fn *write_metrics,
		      void *data)
{
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_LISTEN_SOCKET, listener_fd, NULL },
		/* This leaves room for those that are shut down but not yet closed. */
		{ MHD_OPTION_CONNECTION_LIMIT, (intptr_t)2 * HTTP_CONNECTIONS_MAX, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, HTTP_REQUEST_BYTES_MAX, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, idle_timeout_s, NULL },
		{ MHD_OPTION_END, 0, NULL },
	};
	struct http *http = xcalloc(1, sizeof(*http));

	http->write_metrics = write_metrics;
	http->data = data;
	TAILQ_INIT(&http->peers);
	http->server = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http,
					MHD_OPTION_ARRAY, options, MHD_OPTION_NOTIFY_CONNECTION,
					on_connection, http, MHD_OPTION_END);
	if (!http->server) {
		free(http);
		return NULL;
	}
	return http;
}

void http_free(struct http *http)
{
	if (!http)
		return;
	MHD_stop_daemon(http->server);
	free(http);
}

int http_get_fd(const struct http *http)
{
	return MHD_get_daemon_info(http->server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
}

int http_get_timeout_ms(const struct http *http)
{
	MHD_UNSIGNED_LONG_LONG timeout_ms;

	if (MHD_get_timeout(http->server, &timeout_ms) != MHD_YES)
		return -1;
	return timeout_ms < INT_MAX ? (int)timeout_ms : INT_MAX;
}

void http_run(struct http *http)
{
	MHD_run(http->server);
}
