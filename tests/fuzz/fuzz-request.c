/* Lines from a client, through the JSON-RPC layer and the real methods. */
#include "fuzz.h"
#include "node.h"

#include "proto/wire/rpc.h"

/* As in the daemon, a method that reads sensors has to wait first. */
static int on_call(void *data, const struct rpc_call *request, json_t **result, struct error *err)
{
	const struct call call = { fixed_inventory(), request->params, .live = fixed_live() };
	const struct method *method = method_find(request->method);
	bool *waits = data;

	if (!method)
		return error_set(err, -EOPNOTSUPP, "unknown method '%.64s'", request->method);
	*waits = method_needs(method, request->params) && !*waits;
	return *waits ? -EAGAIN : method_run(method, &call, result, err);
}

static void check_response(const json_t *response)
{
	const json_t *error = json_object_get(response, "error");

	assert(json_object_size(response) == 3);
	assert(json_is(response, "jsonrpc", "2.0") && json_object_get(response, "id"));
	assert(error || json_is_object(json_object_get(response, "result")));
	assert(!error || *json_get_text(error, "message"));
	assert(json_get_int(error, "code", 0) != RPC_INTERNAL_ERROR);
}

/* Each of these is due a response. So is a flawed request without one. */
static size_t count_ids(const json_t *batch)
{
	const json_t *request;
	size_t i, count = 0;

	json_array_foreach(batch, i, request)
		count += json_object_get(request, "id") != NULL;
	return count;
}

static void check_reply(const json_t *request, const struct buffer *out)
{
	const json_t *response;
	json_t *reply;
	size_t i;

	assert(out->data[out->len - 1] == '\n');
	reply = parse_reply(out->data, out->len - 1);
	if (json_array_size(reply))
		assert(json_array_size(reply) >= count_ids(request) &&
		       json_array_size(reply) <= json_array_size(request));
	else
		check_response(reply);
	json_array_foreach(reply, i, response)
		check_response(response);
	if (json_object_get(reply, "result"))
		assert(json_equal(json_object_get(reply, "id"), json_object_get(request, "id")));
	json_decref(reply);
}

static void answer_line(const char *text, size_t len)
{
	json_t *request = json_loadb(text, len, JSON_ALLOW_NUL, NULL);
	struct rpc_line line = { 0 };
	struct buffer out = { 0 };
	struct rpc_cache cache = { 0 };
	bool waits = false;
	const struct rpc_server server = { on_call, &waits, &cache };

	for (int steps = 1; rpc_answer_next(&server, &line, text, len, &out) == RPC_DEFERRED ||
			    line.batch_position;
	     steps++)
		assert(steps < 2 * BATCH_MAX);
	if (out.len)
		check_reply(request, &out);
	else
		assert(!json_object_get(request, "id") && !count_ids(request));
	json_decref(request);
	buffer_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *text = (const char *)data, *end = text + size, *newline;

	for (; (newline = memchr(text, '\n', (size_t)(end - text))); text = newline + 1)
		answer_line(text, (size_t)(newline - text));
	answer_line(text, (size_t)(end - text));
	return 0;
}
