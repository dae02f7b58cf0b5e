/* JSON-RPC 2.0 as a server speaks it, from one line of plain bytes to the reply. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"
#include "proto/wire/protocol.h"

#include <jansson.h>
#include <stdbool.h>

struct rpc_call {
	const char *method;
	const json_t *params; /* or NULL */
	bool is_notification;
};

/*
 * Sets *result to a new reference and returns 0, or fails with a negative errno. With -EAGAIN it
 * asks to be called again later.
 */
typedef int rpc_handler_fn(void *data, const struct rpc_call *call, json_t **result,
			   struct error *err);

/* The text of one result that is asked for often. A zeroed struct is empty. */
struct rpc_cache {
	json_t *result;
	struct buffer text; /* made at first use */
};

/* Keeps a reference to @result in place of the last one. NULL empties the cache. */
void rpc_cache_set(struct rpc_cache *cache, json_t *result);

/*
 * Progress through a line. It holds no parsed JSON, so a batch that is waiting for its turn
 * costs no more than its text. Zero it for each new line.
 */
struct rpc_line {
	size_t position; /* of the batch's next element; 0 before the first step */
	bool answered;	 /* some element of the batch has had a reply */
};

enum rpc_progress {
	RPC_DONE,
	RPC_MORE, /* of the batch is left */
	RPC_WAIT, /* the handler said -EAGAIN */
};

struct rpc_step {
	rpc_handler_fn *handler;
	void *data;
	struct buffer *out;
	struct rpc_cache *cache;
	bool failed; /* set if the request was answered with an error */
};

/* Answers the line, or the next element if it is a batch. @text has no newline. */
enum rpc_progress rpc_step(struct rpc_line *line, const char *text, size_t len,
			   struct rpc_step *step);

/* Adds a whole line. */
void rpc_write_notification(struct buffer *out, const char *method, const json_t *params);

/* Adds a whole line with an error that belongs to no request. */
void rpc_write_refusal(struct buffer *out, enum rpc_code code, const char *message);
