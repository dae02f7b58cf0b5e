/* A client pairs each reply with its request, and connects again when it has to. */
#include "client/libgpuinfo/client.h"

#include "client/libgpuinfo/message.h"
#include "client/libgpuinfo/stream.h"
#include "proto/util/clock.h"
#include "proto/wire/protocol.h"

#include <stdio.h>
#include <unistd.h>

struct gpuinfo_client {
	struct stream *stream;
	pid_t owner; /* the process that the connection belongs to */
	int timeout_ms;
	json_int_t last_sent, last_answered; /* ids of requests */
	bool subscribed;
	struct message message; /* the latest, whose text the caller may still be reading */
	char error[1024];
};

const char *gpuinfo_version(void)
{
	return PACKAGE_VERSION;
}

static const char *usual_cause(int code, char *room, size_t size)
{
	switch (-code) {
	case ETIMEDOUT:
		return "the daemon did not answer in time";
	case ECONNRESET:
		return "the daemon closed the connection";
	case EPROTO:
		return "the daemon's reply makes no sense";
	case E2BIG:
		return "the request is longer than 64 KiB";
	case EAGAIN:
		return "too many requests wait to be sent; receive some results first";
	case EINPROGRESS:
		return "the client is subscribed, or has results to receive";
	default:
		return strerror_r(-code, room, size);
	}
}

int gpuinfo_client_fail(struct gpuinfo_client *client, int code, const char *cause)
{
	char room[128];

	snprintf(client->error, sizeof(client->error), "%s",
		 cause ? cause : usual_cause(code, room, sizeof(room)));
	return code;
}

static bool expects_result(const struct gpuinfo_client *client)
{
	return client->last_answered != client->last_sent;
}

static bool is_idle(const struct gpuinfo_client *client)
{
	return !expects_result(client) && !client->subscribed;
}

static bool is_connected(const struct gpuinfo_client *client)
{
	return gpuinfo_stream_get_fd(client->stream) >= 0;
}

static void disconnect(struct gpuinfo_client *client)
{
	gpuinfo_stream_disconnect(client->stream);
	client->last_answered = client->last_sent;
	client->subscribed = false;
}

/* After such a failure, replies could no longer be paired with their requests. */
static int fail_and_disconnect(struct gpuinfo_client *client, int code, const char *cause)
{
	disconnect(client);
	return gpuinfo_client_fail(client, code, cause);
}

/*
 * After fork(), two processes have the same socket, and either could read the other's replies. The
 * child therefore closes its copy, which the parent does not notice, and starts afresh.
 */
static void take_over_after_fork(struct gpuinfo_client *client)
{
	bool subscribed = client->subscribed;
	pid_t self = getpid();

	if (client->owner == self)
		return;
	client->owner = self;
	disconnect(client);
	if (subscribed)
		gpuinfo_client_subscribe(client);
}

/* Takes @stream, even on failure. */
static int new_client(struct stream *stream, struct gpuinfo_client **out)
{
	struct gpuinfo_client *client = calloc(1, sizeof(*client));

	if (!client) {
		gpuinfo_stream_free(stream);
		return -ENOMEM;
	}
	client->stream = stream;
	client->owner = getpid();
	client->timeout_ms = GPUINFO_TIMEOUT_DEFAULT_MS;
	*out = client;
	return 0;
}

int gpuinfo_client_open(const char *path, struct gpuinfo_client **out)
{
	struct stream *stream = NULL;
	int r = gpuinfo_stream_new(socket_path(path), &stream);

	if (r == 0)
		r = gpuinfo_stream_connect(stream);
	if (r == 0)
		return new_client(stream, out);
	gpuinfo_stream_free(stream);
	return r;
}

int gpuinfo_client_adopt(int fd, struct gpuinfo_client **out)
{
	struct stream *stream;
	int r = gpuinfo_stream_adopt(fd, &stream);

	return r < 0 ? r : new_client(stream, out);
}

void gpuinfo_client_close(struct gpuinfo_client *client)
{
	if (!client)
		return;
	gpuinfo_stream_free(client->stream);
	free(client->message.storage);
	free(client);
}

void gpuinfo_client_set_timeout(struct gpuinfo_client *client, int timeout_ms)
{
	client->timeout_ms = timeout_ms;
}

const char *gpuinfo_client_get_error(const struct gpuinfo_client *client)
{
	return client->error;
}

int gpuinfo_client_get_fd(const struct gpuinfo_client *client)
{
	/* A child that waited on its parent's socket might never be woken. */
	take_over_after_fork((struct gpuinfo_client *)client);
	return gpuinfo_stream_get_fd(client->stream);
}

static bool is_expected(const struct gpuinfo_client *client, const struct message *message)
{
	if (message->kind == MESSAGE_NOTIFICATION)
		return client->subscribed;
	if (message->kind == MESSAGE_ERROR && message->id == MESSAGE_NO_ID)
		return true;
	return expects_result(client) && message->id == client->last_answered + 1;
}

/* Sets client->message to the next one. */
static int read_message(struct gpuinfo_client *client)
{
	struct message message;
	char *line;
	size_t len;
	int r;

	if (!is_connected(client))
		return -ECONNRESET;
	r = gpuinfo_stream_read_line(client->stream, &line, &len);
	if (r == 0)
		r = gpuinfo_message_parse(line, len, &message);
	if (r < 0)
		return r;
	free(client->message.storage);
	client->message = message;
	return is_expected(client, &message) ? 0 : -EPROTO;
}

int gpuinfo_client_receive(struct gpuinfo_client *client, const char **result, size_t *len)
{
	const struct message *message = &client->message;
	int r;

	take_over_after_fork(client);
	r = read_message(client);
	if (r < 0)
		return r == -EAGAIN ? r : fail_and_disconnect(client, r, NULL);
	if (message->error == -EBUSY)
		return fail_and_disconnect(client, -EBUSY, message->text);
	if (message->kind != MESSAGE_NOTIFICATION && expects_result(client))
		client->last_answered++;
	if (message->kind == MESSAGE_ERROR)
		return gpuinfo_client_fail(client, message->error, message->text);
	*result = message->text;
	if (len)
		*len = message->len;
	return 0;
}

static int connect_and_write(struct gpuinfo_client *client, const char *line, size_t len)
{
	int r = gpuinfo_stream_connect(client->stream);

	return r < 0 ? r : gpuinfo_stream_write(client->stream, line, len);
}

/* A daemon that refuses a connection says why before it closes it. */
static bool was_refused(struct gpuinfo_client *client)
{
	return read_message(client) == 0 && client->message.error == -EBUSY;
}

static int send_line(struct gpuinfo_client *client, const char *line, size_t len)
{
	int r = is_connected(client) ? gpuinfo_stream_write(client->stream, line, len)
				     : -ECONNRESET;

	/* The daemon has not seen this request, and an idle client has no other to lose. */
	if (r == -ECONNRESET && is_idle(client))
		r = connect_and_write(client, line, len);
	if (r == -ECONNRESET && was_refused(client))
		return fail_and_disconnect(client, -EBUSY, client->message.text);
	if (r == -EAGAIN)
		return gpuinfo_client_fail(client, r, NULL);
	return r < 0 ? fail_and_disconnect(client, r, NULL) : 0;
}

int gpuinfo_client_send(struct gpuinfo_client *client, const char *method, const char *params)
{
	char *line;
	int r;

	take_over_after_fork(client);
	r = gpuinfo_message_format_request(client->last_sent + 1, method, params, &line);
	if (r < 0)
		return gpuinfo_client_fail(client, r,
					   r == -EINVAL ? "that is not a method's name" : NULL);
	r = send_line(client, line, (size_t)r);
	free(line);
	if (r < 0)
		return r;
	client->last_sent++;
	if (!strcmp(method, "subscribe"))
		client->subscribed = true;
	return 0;
}

int gpuinfo_client_subscribe(struct gpuinfo_client *client)
{
	return gpuinfo_client_send(client, "subscribe", NULL);
}

static int64_t next_deadline_ms(const struct gpuinfo_client *client)
{
	return client->timeout_ms < 0 ? INT64_MAX : clock_now_ms() + client->timeout_ms;
}

static int receive_before(struct gpuinfo_client *client, int64_t deadline_ms, const char **result,
			  size_t *len)
{
	int r;

	while ((r = gpuinfo_client_receive(client, result, len)) == -EAGAIN) {
		r = gpuinfo_stream_wait(client->stream, deadline_ms);
		if (r < 0)
			return expects_result(client) ? fail_and_disconnect(client, r, NULL)
						      : gpuinfo_client_fail(client, r, NULL);
	}
	return r;
}

int gpuinfo_client_wait(struct gpuinfo_client *client, const char **result, size_t *len)
{
	return receive_before(client, next_deadline_ms(client), result, len);
}

static int call_once(struct gpuinfo_client *client, const char *method, const char *params,
		     int64_t deadline_ms, const char **result, size_t *len)
{
	int r = gpuinfo_client_send(client, method, params);

	if (r == 0)
		r = receive_before(client, deadline_ms, result, len);
	if (r < 0)
		client->subscribed = false;
	return r;
}

int gpuinfo_client_call(struct gpuinfo_client *client, const char *method, const char *params,
			const char **result, size_t *len)
{
	int64_t deadline_ms = next_deadline_ms(client);
	int r;

	take_over_after_fork(client);
	if (!is_idle(client))
		return gpuinfo_client_fail(client, -EINPROGRESS, NULL);
	r = call_once(client, method, params, deadline_ms, result, len);
	if (r != -ECONNRESET)
		return r;
	/* Only this method has an effect. A second try could clear damage that nobody has seen. */
	if (!strcmp(method, "clear"))
		return gpuinfo_client_fail(client, r,
					   "the daemon closed the connection without saying "
					   "whether it had cleared anything");
	return call_once(client, method, params, deadline_ms, result, len);
}
