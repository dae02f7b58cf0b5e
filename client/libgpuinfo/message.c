#include "client/libgpuinfo/message.h"

#include "client/libgpuinfo/value.h"
#include "proto/wire/protocol.h"

#include <stdio.h>

int gpuinfo_message_format_request(json_int_t id, const char *method, const char *params,
				   char **out)
{
	char *line;
	int len;

	if (strpbrk(method, "\"\\"))
		return -EINVAL;
	len = asprintf(&line,
		       "{\"jsonrpc\":\"2.0\",\"id\":%" JSON_INTEGER_FORMAT
		       ",\"method\":\"%s\"%s%s}\n",
		       id, method, params ? ",\"params\":" : "", params ? params : "");
	if (len < 0)
		return -ENOMEM;
	if (len > REQUEST_BYTES_MAX) {
		free(line);
		return -E2BIG;
	}
	/* The params may have been laid out on many lines, and a request must take only one. */
	for (char *newline = line; (newline = strchr(newline, '\n')) < line + len - 1;)
		*newline = ' ';
	*out = line;
	return len;
}

/*
 * Finds the result in a reply that is laid out as gpuinfod does it. Parsing a whole inventory only
 * to print it again would take ten times as long as the rest of the call.
 */
static bool take_result_unparsed(char *line, size_t len, struct message *out)
{
	json_int_t id;
	char *rest;

	if (strncmp(line, REPLY_PREFIX, strlen(REPLY_PREFIX)) != 0)
		return false;
	id = strtoll(line + strlen(REPLY_PREFIX), &rest, 10);
	if (strncmp(rest, RESULT_KEY "{", strlen(RESULT_KEY "{")) != 0 ||
	    strcmp(line + len - 2, "}}") != 0)
		return false;
	rest += strlen(RESULT_KEY);
	line[len - 1] = '\0';
	*out = (struct message){ MESSAGE_RESULT, id, .text = rest,
				 .len = (size_t)(line + len - 1 - rest) };
	return true;
}

static int take_error(const json_t *error, struct message *message)
{
	json_int_t code = json_integer_value(json_object_get(error, "code"));
	const char *words = json_string_value(json_object_get(error, "message"));

	if (!code || !words)
		return -EPROTO;
	message->kind = MESSAGE_ERROR;
	message->error = rpc_code_to_errno(code);
	message->storage = strdup(words);
	return message->storage ? 0 : -ENOMEM;
}

static int take_value(enum message_kind kind, const json_t *value, struct message *message)
{
	if (!value)
		return -EPROTO;
	message->kind = kind;
	message->storage = gpuinfo_value_print(value);
	return message->storage ? 0 : -ENOMEM;
}

static int take_parsed(const json_t *json, struct message *out)
{
	const json_t *id = json_object_get(json, "id"), *error = json_object_get(json, "error");
	struct message message = { .id = json_is_integer(id) ? json_integer_value(id)
							     : MESSAGE_NO_ID };
	int r;

	if (!id)
		r = take_value(MESSAGE_NOTIFICATION, json_object_get(json, "params"), &message);
	else if (error)
		r = take_error(error, &message);
	else
		r = take_value(MESSAGE_RESULT, json_object_get(json, "result"), &message);
	if (r < 0)
		return r;
	message.text = message.storage;
	message.len = strlen(message.text);
	*out = message;
	return 0;
}

int gpuinfo_message_parse(char *line, size_t len, struct message *out)
{
	json_t *json;
	int r;

	if (take_result_unparsed(line, len, out))
		return 0;
	json = json_loadb(line, len, 0, NULL);
	r = take_parsed(json, out);
	json_decref(json);
	return r;
}
