#include "client/exporter/http.h"

#include "client/common/metrics/metrics.h"
#include "proto/util/alloc.h"

#include <errno.h>
#include <limits.h>
#include <microhttpd.h>
#include <stdbool.h>
#include <stdlib.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

struct visitor {
	TAILQ_ENTRY(visitor) link;
	int fd;
	bool listed;
};

static void unlist(struct http *http, struct visitor *visitor)
{
	if (!visitor->listed)
		return;
	TAILQ_REMOVE(&http->visitors, visitor, link);
	visitor->listed = false;
	http->visitor_count--;
}

/*
 * libmicrohttpd stops accepting at its own limit, and each byte renews its timeout. So whoever
 * held every connection open could keep Prometheus out.
 */
static void list_as_newest(struct http *http, struct visitor *visitor)
{
	unlist(http, visitor);
	if (http->visitor_count == HTTP_CONNECTIONS_MAX) {
		shutdown(TAILQ_FIRST(&http->visitors)->fd, SHUT_RDWR);
		unlist(http, TAILQ_FIRST(&http->visitors));
	}
	TAILQ_INSERT_TAIL(&http->visitors, visitor, link);
	visitor->listed = true;
	http->visitor_count++;
}

static void on_connection(void *http, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode event)
{
	struct visitor *visitor = *context;

	if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
		unlist(http, visitor);
		free(visitor);
		return;
	}
	*context = visitor = xcalloc(1, sizeof(*visitor));
	visitor->fd =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	list_as_newest(http, visitor);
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

static enum MHD_Result show_the_way(struct MHD_Connection *connection, unsigned int status)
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
		return show_the_way(connection, MHD_HTTP_METHOD_NOT_ALLOWED);
	/* A reply to the first call, which comes with the headers, would close the connection. */
	if (!*state || *upload_len) {
		*state = http;
		return *upload_len ? MHD_NO : MHD_YES;
	}
	list_as_newest(http, MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
				     ->socket_context);
	if (strcmp(path, "/metrics") != 0)
		return show_the_way(connection,
				    strcmp(path, "/") ? MHD_HTTP_NOT_FOUND : MHD_HTTP_OK);
	http->write_metrics(&body);
	return respond(connection, MHD_HTTP_OK, METRICS_CONTENT_TYPE, &body);
}

int http_start(struct http *http, int listener_fd)
{
	struct MHD_OptionItem options[] = {
		{ MHD_OPTION_LISTEN_SOCKET, listener_fd, NULL },
		/* With room for those that are shut down but not yet closed. */
		{ MHD_OPTION_CONNECTION_LIMIT, (intptr_t)2 * HTTP_CONNECTIONS_MAX, NULL },
		{ MHD_OPTION_CONNECTION_MEMORY_LIMIT, HTTP_REQUEST_BYTES_MAX, NULL },
		{ MHD_OPTION_CONNECTION_TIMEOUT, http->idle_timeout_s, NULL },
		{ MHD_OPTION_END, 0, NULL },
	};

	TAILQ_INIT(&http->visitors);
	http->server = MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, on_request, http,
					MHD_OPTION_ARRAY, options, MHD_OPTION_NOTIFY_CONNECTION,
					on_connection, http, MHD_OPTION_END);
	return http->server ? 0 : -EIO;
}

void http_stop(struct http *http)
{
	MHD_stop_daemon(http->server);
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
