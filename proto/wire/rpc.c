#include "proto/wire/rpc.h"

#include "proto/util/json.h"
#include "proto/util/text.h"

#define PARSE_FLAGS (JSON_DECODE_ANY | JSON_ALLOW_NUL)

struct response {
	bool is_due;	  /* false for a notification */
	const json_t *id; /* or NULL */
	json_t *result;
	enum rpc_code code; /* of the error, if the request failed */
	struct error error;
};

static void write_start(struct buffer *out, const json_t *id)
{
	buffer_puts(out, REPLY_PREFIX);
	buffer_add_json(out, id ? id : json_null());
}

static void write_error(struct buffer *out, const json_t *id, enum rpc_code code,
			const char *message)
{
	write_start(out, id);
	buffer_printf(out, ",\"error\":{\"code\":%d", code);
	buffer_add_json_text_member(out, "message", message);
	buffer_puts(out, "}}");
}

void rpc_cache_set(struct rpc_cache *cache, json_t *result)
{
	json_incref(result);
	json_decref(cache->result);
	cache->result = result;
	buffer_free(&cache->text);
}

static void write_result(struct buffer *out, const json_t *id, const json_t *result,
			 struct rpc_cache *cache)
{
	write_start(out, id);
	buffer_puts(out, RESULT_KEY);
	if (result == cache->result) {
		if (!cache->text.len)
			buffer_add_json(&cache->text, result);
		/* With room for the end of the line, the buffer need not grow a second time. */
		buffer_reserve(out, cache->text.len + strlen("}]\n"));
		buffer_add(out, cache->text.data, cache->text.len);
	} else {
		buffer_add_json(out, result);
	}
	buffer_putc(out, '}');
}

void rpc_write_notification(struct buffer *out, const char *method, const json_t *params)
{
	buffer_puts(out, "{\"jsonrpc\":\"2.0\"");
	buffer_add_json_text_member(out, "method", method);
	buffer_add_json_member(out, "params", params);
	buffer_puts(out, "}\n");
}

void rpc_write_refusal(struct buffer *out, enum rpc_code code, const char *message)
{
	write_error(out, NULL, code, message);
	buffer_putc(out, '\n');
}

/* This runs before jansson sees the text, which would spend 80 times its size on "[{},{},...]". */
static int check_limits(const char *text, size_t len, struct error *err)
{
	bool quoted = false, is_batch = false;
	size_t values = 1, requests = 1;
	int depth = 0;

	if (len > REQUEST_BYTES_MAX)
		return error_set(err, -E2BIG, "the request is longer than %d bytes",
				 REQUEST_BYTES_MAX);
	for (size_t i = 0; i < len && depth <= REQUEST_DEPTH_MAX; i++) {
		if (quoted && text[i] == '\\') {
			i++;
		} else if (quoted || text[i] == '"') {
			quoted ^= text[i] == '"';
		} else if (text[i] == ',') {
			values++;
			requests += is_batch && depth == 1;
		} else if (text[i] == '[' || text[i] == '{') {
			is_batch |= !depth && text[i] == '[';
			values++;
			depth++;
		} else if (text[i] == ']' || text[i] == '}') {
			depth--;
		}
	}
	if (depth > REQUEST_DEPTH_MAX)
		return error_set(err, -E2BIG, "the request nests deeper than %d levels",
				 REQUEST_DEPTH_MAX);
	if (requests > BATCH_MAX)
		return error_set(err, -E2BIG, "the batch has more than %d requests; split it",
				 BATCH_MAX);
	if (values > REQUEST_VALUES_MAX)
		return error_set(err, -E2BIG, "the request has more than %d values%s",
				 REQUEST_VALUES_MAX, is_batch ? "; split the batch" : "");
	return 0;
}

static bool is_valid_id(const json_t *id)
{
	return json_is_string(id) || json_is_number(id) || json_is_null(id);
}

/* Returns what is wrong with @request, or NULL. */
static const char *why_invalid(const json_t *request)
{
	const json_t *method = json_object_get(request, "method");
	const json_t *params = json_object_get(request, "params");
	const json_t *version = json_object_get(request, "jsonrpc");
	const json_t *id = json_object_get(request, "id");

	if (id && !is_valid_id(id))
		return "'id' must be a string, a number or null";
	if (!json_is_object(request))
		return "a request must be an object";
	if (!json_is(request, "jsonrpc", "2.0") || json_string_length(version) != 3)
		return "'jsonrpc' must be \"2.0\"";
	if (!json_is_string(method))
		return "'method' must be a string";
	if (params && !json_is_object(params) && !json_is_array(params))
		return "'params' must be an object";
	return NULL;
}

/* A name with a NUL in it must not pass for the part before that. */
static const char *method_name(const json_t *request)
{
	const json_t *method = json_object_get(request, "method");
	const char *name = json_string_value(method);

	return strlen(name) == json_string_length(method) ? name : "";
}

static enum rpc_outcome dispatch(const struct rpc_server *server, const json_t *request,
				 struct response *response)
{
	const json_t *id = json_object_get(request, "id");
	const char *invalid = why_invalid(request);
	struct rpc_call call;
	int r;

	response->id = is_valid_id(id) ? id : NULL;
	response->is_due = id || invalid;
	if (invalid) {
		response->code = RPC_INVALID_REQUEST;
		return error_set(&response->error, RPC_FAILED, "%s", invalid);
	}
	call = (struct rpc_call){ method_name(request), json_object_get(request, "params"), !id };
	r = server->handler(server->data, &call, &response->result, &response->error);
	if (r == 0)
		return RPC_ANSWERED;
	response->code = rpc_code_from_errno(r);
	return r == -EAGAIN ? RPC_DEFERRED : RPC_FAILED;
}

static enum rpc_outcome answer(const struct rpc_server *server, struct rpc_line *line,
			       const json_t *request, struct buffer *out)
{
	struct response response = { 0 };
	enum rpc_outcome outcome = dispatch(server, request, &response);

	if (outcome != RPC_DEFERRED && response.is_due) {
		if (line->batch_position)
			buffer_putc(out, line->has_reply ? ',' : '[');
		line->has_reply = true;
		if (outcome == RPC_FAILED)
			write_error(out, response.id, response.code, response.error.message);
		else
			write_result(out, response.id, response.result, server->cache);
	}
	json_decref(response.result);
	return outcome;
}

static void finish_line(struct rpc_line *line, struct buffer *out)
{
	if (line->has_reply)
		buffer_puts(out, line->batch_position ? "]\n" : "\n");
	*line = (struct rpc_line){ 0 };
}

static size_t skip_space(const char *text, size_t len, size_t position)
{
	while (position < len && text[position] && strchr(TEXT_SPACE, text[position]))
		position++;
	return position;
}

/* The whole batch has been parsed once before, so each of its elements is valid JSON. */
static enum rpc_outcome answer_in_batch(const struct rpc_server *server, struct rpc_line *line,
					const char *text, size_t len, struct buffer *out)
{
	json_error_t parsed;
	json_t *request = json_loadb(text + line->batch_position, len - line->batch_position,
				     PARSE_FLAGS | JSON_DISABLE_EOF_CHECK, &parsed);
	size_t end = skip_space(text, len, line->batch_position + (size_t)parsed.position);
	enum rpc_outcome outcome = answer(server, line, request, out);

	json_decref(request);
	if (outcome == RPC_DEFERRED)
		return outcome;
	if (end < len && text[end] == ',')
		line->batch_position = end + 1;
	else
		finish_line(line, out);
	return outcome;
}

/* Returns the parsed line, or NULL after adding the refusal. */
static json_t *parse_line(const char *text, size_t len, struct buffer *out)
{
	const char *nul = memchr(text, '\0', len);
	json_error_t parsed;
	struct error err;
	json_t *json;

	if (check_limits(text, len, &err) < 0) {
		rpc_write_refusal(out, RPC_LIMIT, err.message);
		return NULL;
	}
	/* jansson drops a NUL that follows a number or a word, and then miscounts its position. */
	if (nul) {
		error_format(&err, "bad JSON at byte %td: a NUL", nul - text + 1);
		rpc_write_refusal(out, RPC_PARSE_ERROR, err.message);
		return NULL;
	}
	json = json_loadb(text, len, PARSE_FLAGS, &parsed);
	if (!json) {
		error_format(&err, "bad JSON at byte %d: %s", parsed.position, parsed.text);
		rpc_write_refusal(out, RPC_PARSE_ERROR, err.message);
	} else if (json_is_array(json) && !json_array_size(json)) {
		rpc_write_refusal(out, RPC_INVALID_REQUEST, "the batch is empty");
		json_decref(json);
		return NULL;
	}
	return json;
}

enum rpc_outcome rpc_answer_next(const struct rpc_server *server, struct rpc_line *line,
				 const char *text, size_t len, struct buffer *out)
{
	enum rpc_outcome outcome;
	size_t start;
	json_t *json;

	if (line->batch_position)
		return answer_in_batch(server, line, text, len, out);
	start = skip_space(text, len, 0);
	/* A blank line gets no reply, unless it is too long. */
	if (start == len && len <= REQUEST_BYTES_MAX)
		return RPC_ANSWERED;
	json = parse_line(text, len, out);
	if (!json)
		return RPC_FAILED;
	if (json_is_array(json)) {
		json_decref(json);
		line->batch_position = start + 1;
		return answer_in_batch(server, line, text, len, out);
	}
	outcome = answer(server, line, json, out);
	json_decref(json);
	finish_line(line, out);
	return outcome;
}
