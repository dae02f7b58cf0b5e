/* Requests and replies. A result is handed on as text: only errors and events are parsed here. */
#include "client/libgpuinfo/client.h"

#include "client/libgpuinfo/stream.h"
#include "proto/util/clock.h"
#include "proto/wire/protocol.h"

#include <stdio.h>

#define REQUEST_FORMAT "{\"jsonrpc\":\"2.0\",\"id\":%u,\"method\":\""

struct gpuinfo_client {
	struct stream stream;
	int timeout_ms;
	unsigned int sent, answered; /* the last ids */
	bool subscribed;
	char *request;
	size_t request_capacity;
	char *extracted; /* a result that had to be parsed out of its line */
	char error[1024];
};

int gpuinfo_client_fail(struct gpuinfo_client *client, int code, const char *cause)
{
	char room[128];

	if (!cause && code == -ETIMEDOUT)
		cause = "the daemon did not answer in time";
	if (!cause && code == -ECONNRESET)
		cause = "the daemon closed the connection";
	if (!cause && code == -EPROTO)
		cause = "the daemon's reply makes no sense";
	snprintf(client->error, sizeof(client->error), "%s",
		 cause ? cause : strerror_r(-code, room, sizeof(room)));
	return code;
}

/* A late reply would be taken for the next request's, so the connection has to go. */
static int drop(struct gpuinfo_client *client, int code, const char *cause)
{
	gpuinfo_client_fail(client, code, cause);
	gpuinfo_stream_disconnect(&client->stream);
	client->answered = client->sent;
	client->subscribed = false;
	return code;
}

int gpuinfo_client_open(const char *path, struct gpuinfo_client **out)
{
	struct gpuinfo_client *client = calloc(1, sizeof(*client));
	int r;

	if (!client)
		return -ENOMEM;
	client->stream.fd = -1;
	client->timeout_ms = GPUINFO_TIMEOUT_DEFAULT_MS;
	r = socket_address(socket_path(path), &client->stream.address);
	if (r == 0)
		r = gpuinfo_stream_connect(&client->stream, DEADLINE_NO_WAIT);
	if (r < 0 && r != -ETIMEDOUT) {
		gpuinfo_client_close(client);
		return r;
	}
	*out = client;
	return 0;
}

void gpuinfo_client_close(struct gpuinfo_client *client)
{
	if (!client)
		return;
	gpuinfo_stream_disconnect(&client->stream);
	free(client->stream.data);
	free(client->request);
	free(client->extracted);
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
	return client->stream.fd;
}

static int64_t deadline(const struct gpuinfo_client *client)
{
	return client->timeout_ms < 0 ? DEADLINE_NEVER : clock_now_ms() + client->timeout_ms;
}

static bool is_idle(const struct gpuinfo_client *client)
{
	return client->sent == client->answered && !client->subscribed;
}

/* Leaves the line in client->request, and returns its length. */
static int compose(struct gpuinfo_client *client, const char *method, const char *params)
{
	size_t room = sizeof(REQUEST_FORMAT) + 32 + strlen(method) + (params ? strlen(params) : 0);
	char *end;

	if (strpbrk(method, "\"\\"))
		return gpuinfo_client_fail(client, -EINVAL, "that is not a method's name");
	if (room > REQUEST_BYTES_MAX)
		return gpuinfo_client_fail(client, -E2BIG, "the request is longer than 64 KiB");
	if (room > client->request_capacity) {
		free(client->request);
		client->request = malloc(room);
		client->request_capacity = client->request ? room : 0;
	}
	if (!client->request)
		return gpuinfo_client_fail(client, -ENOMEM, NULL);
	end = client->request + snprintf(client->request, room, REQUEST_FORMAT, client->sent + 1);
	end = stpcpy(stpcpy(end, method), params ? "\",\"params\":" : "\"");
	end = stpcpy(stpcpy(end, params ? params : ""), "}");
	for (char *newline = client->request; (newline = strchr(newline, '\n'));)
		*newline = ' ';
	*end++ = '\n';
	return (int)(end - client->request);
}

char *gpuinfo_json_print(json_t *json)
{
	/* json_dumps() would allocate with whatever the program has given jansson. */
	size_t len = json_dumpb(json, NULL, 0, JSON_COMPACT | JSON_ENCODE_ANY);
	char *text = len ? calloc(1, len + 1) : NULL;

	if (text && json_dumpb(json, text, len, JSON_COMPACT | JSON_ENCODE_ANY) != len) {
		free(text);
		text = NULL;
	}
	json_decref(json);
	return text;
}

static int take_error(struct gpuinfo_client *client, const json_t *error)
{
	json_int_t code = json_integer_value(json_object_get(error, "code"));
	const char *message = json_string_value(json_object_get(error, "message"));

	if (!code || !message)
		return drop(client, -EPROTO, NULL);
	if (code == RPC_BUSY)
		return drop(client, -EBUSY, message);
	client->answered += client->answered != client->sent;
	return gpuinfo_client_fail(client, rpc_code_to_errno(code), message);
}

/* Sets client->extracted to the result or the event in @message. */
static int take_message(struct gpuinfo_client *client, const json_t *message)
{
	const json_t *id = json_object_get(message, "id");
	const json_t *error = json_object_get(message, "error");
	bool due = json_is_integer(id) && client->answered != client->sent &&
		   json_integer_value(id) == client->answered + 1;
	json_t *value = json_object_get(message, id ? "result" : "params");

	if (error && (due || json_is_null(id)))
		return take_error(client, error);
	if (!value || !(id ? due : client->subscribed))
		return drop(client, -EPROTO, NULL);
	client->answered += due;
	free(client->extracted);
	client->extracted = gpuinfo_json_print(json_incref(value));
	return client->extracted ? 0 : gpuinfo_client_fail(client, -ENOMEM, NULL);
}

/* Cuts the result out of a reply in the daemon's own layout, without parsing it. */
static char *cut_result(const struct gpuinfo_client *client, char *line, size_t *len)
{
	char *id = line + strlen(REPLY_PREFIX), *rest;

	if (client->answered == client->sent ||
	    strncmp(line, REPLY_PREFIX, strlen(REPLY_PREFIX)) != 0 ||
	    strtoul(id, &rest, 10) != client->answered + 1 ||
	    strncmp(rest, RESULT_KEY "{", strlen(RESULT_KEY "{")) != 0 ||
	    strcmp(line + *len - 2, "}}") != 0)
		return NULL;
	rest += strlen(RESULT_KEY);
	line[*len - 1] = '\0';
	*len -= (size_t)(rest - line) + 1;
	return rest;
}

static int receive(struct gpuinfo_client *client, int64_t deadline_ms, const char **result,
		   size_t *result_len)
{
	char *line, *text;
	size_t len;
	int r = gpuinfo_stream_read_line(&client->stream, deadline_ms, &line, &len);

	if (r == -ETIMEDOUT && deadline_ms == DEADLINE_NO_WAIT)
		return -EAGAIN;
	if (r < 0)
		return drop(client, r, NULL);
	text = cut_result(client, line, &len);
	if (text) {
		client->answered++;
	} else {
		json_t *message = json_loadb(line, len, 0, NULL);

		r = take_message(client, message);
		json_decref(message);
		if (r < 0)
			return r;
		text = client->extracted;
		len = strlen(text);
	}
	*result = text;
	if (result_len)
		*result_len = len;
	return 0;
}

static int transmit(struct gpuinfo_client *client, const char *method, const char *params,
		    int64_t deadline_ms)
{
	int len = compose(client, method, params), r = 0;
	const char *ignored;

	if (len < 0)
		return len;
	if (client->stream.fd < 0)
		r = gpuinfo_stream_connect(&client->stream, deadline_ms);
	if (r == 0)
		r = gpuinfo_stream_write(&client->stream, client->request, (size_t)len,
					 deadline_ms);
	/* A daemon that refuses a connection says why before it closes it. */
	if (r == -ECONNRESET && receive(client, DEADLINE_NO_WAIT, &ignored, NULL) == -EBUSY)
		return -EBUSY;
	if (r < 0)
		return drop(client, r, NULL);
	client->sent++;
	return 0;
}

int gpuinfo_client_send(struct gpuinfo_client *client, const char *method, const char *params)
{
	bool nothing_to_lose = is_idle(client);
	int64_t deadline_ms = deadline(client);
	int r = transmit(client, method, params, deadline_ms);

	if (r == -ECONNRESET && nothing_to_lose)
		r = transmit(client, method, params, deadline_ms);
	client->subscribed |= r == 0 && !strcmp(method, "subscribe");
	return r;
}

int gpuinfo_client_subscribe(struct gpuinfo_client *client)
{
	return gpuinfo_client_send(client, "subscribe", NULL);
}

int gpuinfo_client_receive(struct gpuinfo_client *client, const char **result, size_t *len)
{
	if (client->stream.fd < 0)
		return gpuinfo_client_fail(client, -ECONNRESET, NULL);
	return receive(client, DEADLINE_NO_WAIT, result, len);
}

int gpuinfo_client_call(struct gpuinfo_client *client, const char *method, const char *params,
			const char **result, size_t *len)
{
	int64_t deadline_ms = deadline(client);
	int r = -ECONNRESET;

	if (!is_idle(client))
		return gpuinfo_client_fail(client, -EINPROGRESS,
					   "the client is subscribed, or has results to receive");
	/* No method changes anything, so asking twice is safe. */
	for (int attempt = 0; attempt < 2 && r == -ECONNRESET; attempt++) {
		r = transmit(client, method, params, deadline_ms);
		if (r == 0)
			r = receive(client, deadline_ms, result, len);
	}
	client->subscribed = r == 0 && !strcmp(method, "subscribe");
	return r;
}
