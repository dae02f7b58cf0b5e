/* The server's side of JSON-RPC 2.0. This is the one place where results become text. */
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

struct rpc_server {
	rpc_handler_fn *handler;
	void *data;
	struct rpc_cache *cache;
};

/*
 * The progress through a batch. It holds no parsed JSON, so a batch that waits for its turn costs
 * no more than its text. It starts as zeroes, and is so again whenever a line is finished.
 */
struct rpc_line {
	size_t batch_position; /* where the next request starts */
	bool has_reply;	       /* the batch's reply has been begun */
};

enum rpc_outcome {
	RPC_ANSWERED,
	RPC_FAILED,   /* it was answered with an error */
	RPC_DEFERRED, /* the handler said -EAGAIN, and nothing was added */
};

/*
 * Answers the line @text, which has no newline, or the next request in it if it is a batch. What is
 * due to the client is added to @out.
 */
enum rpc_outcome rpc_answer_next(const struct rpc_server *server, struct rpc_line *line,
				 const char *text, size_t len, struct buffer *out);

/* Adds a whole line with a notification. */
void rpc_write_notification(struct buffer *out, const char *method, const json_t *params);

/* Adds a whole line with an error that belongs to no request. */
void rpc_write_refusal(struct buffer *out, enum rpc_code code, const char *message);
