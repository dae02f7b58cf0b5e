#include "proto/wire/rpc.h"

#include "proto/util/json.h"
#include "proto/util/text.h"

#define PARSE_FLAGS (JSON_DECODE_ANY | JSON_ALLOW_NUL)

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

/* jansson spends 80 times a text's size on "[{},{},...]", so it must not see just anything. */
static int check_limits(const char *text, size_t len, struct error *err)
{
	bool quoted = false, is_batch = false;
	size_t values = 1, requests = 1;
	int depth = 0;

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

/* Returns what is wrong with @request, or NULL. */
static const char *find_flaw(const json_t *request)
{
	const json_t *method = json_object_get(request, "method");
	const json_t *params = json_object_get(request, "params");
	const json_t *version = json_object_get(request, "jsonrpc");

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

/* Adds the reply, if the request is due one, and returns false if it has to wait. */
static bool answer(const json_t *request, struct rpc_step *step)
{
	const json_t *id = json_object_get(request, "id");
	const char *flaw = find_flaw(request);
	struct buffer *out = step->out;
	json_t *result = NULL;
	struct rpc_call call;
	struct error err;
	int r;

	if (id && !json_is_string(id) && !json_is_number(id) && !json_is_null(id)) {
		flaw = "'id' must be a string, a number or null";
		id = NULL;
	}
	if (flaw) {
		step->failed = true;
		write_error(out, id, RPC_INVALID_REQUEST, flaw);
		return true;
	}
	call = (struct rpc_call){ method_name(request), json_object_get(request, "params"), !id };
	r = step->handler(step->data, &call, &result, &err);
	if (r == 0 && id)
		write_result(out, id, result, step->cache);
	json_decref(result);
	step->failed = r < 0 && r != -EAGAIN;
	if (step->failed && id)
		write_error(out, id, rpc_code_from_errno(r), err.message);
	return r != -EAGAIN;
}

static size_t skip_space(const char *text, size_t len, size_t position)
{
	while (position < len && text[position] && strchr(TEXT_SPACE, text[position]))
		position++;
	return position;
}

static enum rpc_progress step_batch(struct rpc_line *line, const char *text, size_t len,
				    struct rpc_step *step)
{
	json_error_t parsed;
	json_t *request = json_loadb(text + line->position, len - line->position,
				     PARSE_FLAGS | JSON_DISABLE_EOF_CHECK, &parsed);
	size_t start = step->out->len, next;
	bool done;

	buffer_putc(step->out, line->answered ? ',' : '[');
	done = answer(request, step);
	json_decref(request);
	if (step->out->len == start + 1)
		step->out->len = start;
	else
		line->answered = true;
	if (!done)
		return RPC_WAIT;
	next = skip_space(text, len, line->position + (size_t)parsed.position);
	if (next < len && text[next] == ',') {
		line->position = next + 1;
		return RPC_MORE;
	}
	if (line->answered)
		buffer_puts(step->out, "]\n");
	return RPC_DONE;
}

/* Returns the parsed line, or NULL after adding the reply. */
static json_t *parse_line(const char *text, size_t len, struct buffer *out)
{
	enum rpc_code code = RPC_LIMIT;
	json_error_t parsed;
	struct error err;
	json_t *json = NULL;

	if (check_limits(text, len, &err) < 0) {
		/* The message is set. */
	} else if (!(json = json_loadb(text, len, PARSE_FLAGS, &parsed))) {
		code = RPC_PARSE_ERROR;
		error_format(&err, "bad JSON at byte %d: %s", parsed.position, parsed.text);
	} else if (json_is_array(json) && !json_array_size(json)) {
		code = RPC_INVALID_REQUEST;
		error_format(&err, "the batch is empty");
	} else {
		return json;
	}
	rpc_write_refusal(out, code, err.message);
	json_decref(json);
	return NULL;
}

enum rpc_progress rpc_step(struct rpc_line *line, const char *text, size_t len,
			   struct rpc_step *step)
{
	size_t first = skip_space(text, len, 0), start = step->out->len;
	json_t *json;
	bool done;

	if (line->position)
		return step_batch(line, text, len, step);
	if (first == len)
		return RPC_DONE;
	json = parse_line(text, len, step->out);
	if (!json) {
		step->failed = true;
		return RPC_DONE;
	}
	if (json_is_array(json)) {
		json_decref(json);
		line->position = first + 1;
		return step_batch(line, text, len, step);
	}
	done = answer(json, step);
	json_decref(json);
	if (step->out->len > start)
		buffer_putc(step->out, '\n');
	return done ? RPC_DONE : RPC_WAIT;
}
