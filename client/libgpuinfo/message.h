/* The client's side of JSON-RPC: the line for a request, and the meaning of the daemon's lines. */
#pragma once

#include <jansson.h>
#include <stddef.h>

enum message_kind {
	MESSAGE_RESULT,
	MESSAGE_ERROR,
	MESSAGE_NOTIFICATION,
};

/* The id of a notification, and of an error that the daemon could not tie to a request. */
#define MESSAGE_NO_ID (-1)

struct message {
	enum message_kind kind;
	json_int_t id;
	int error;	  /* a negative errno, for MESSAGE_ERROR */
	const char *text; /* the result or the params as JSON, or the error in words */
	size_t len;
	char *storage; /* for free(); it holds @text, unless that is still in the line */
};

/* Makes a line for free(), and returns its length. Fails with -EINVAL, -E2BIG or -ENOMEM. */
int gpuinfo_message_format_request(json_int_t id, const char *method, const char *params,
				   char **out);

/* May change @line, which ends with a NUL. Fails with -EPROTO or -ENOMEM. */
int gpuinfo_message_parse(char *line, size_t len, struct message *out);
