/* JSON-RPC 2.0 as a server speaks it, from one line of plain bytes to the reply. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"
#include "proto/wire/protocol.h"
#include "proto/wire/rpc-memo.h"

#include <jansson.h>
#include <stdbool.h>

/*
 * Adds the result of a call to @out and returns 0, or fails with a negative errno. With -EAGAIN
 * it asks to be called again later; with RPC_RESULT_LASTS it lets the memo give the same result.
 */
#define RPC_RESULT_LASTS 1
typedef int rpc_handler_fn(void *data, const char *method, const json_t *params, struct buffer *out,
			   struct error *err);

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
	struct rpc_memo *memo;
	bool failed;	 /* set if the request was answered with an error */
	bool unanswered; /* set for the handler: this is a notification */
};

/* Answers the line, or the next element if it is a batch. @text has no newline. */
enum rpc_progress rpc_step(struct rpc_line *line, const char *text, size_t len,
			   struct rpc_step *step);

/* Adds a whole line with an error that belongs to no request. */
void rpc_write_refusal(struct buffer *out, enum rpc_code code, const char *message);
