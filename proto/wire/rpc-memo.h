/*
 * The requests of late, by their text without the id. Clients ask the same again and again, and
 * parsing a request costs more than answering it.
 */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

#define MEMO_ENTRIES 64
#define MEMO_REQUEST_BYTES_MAX 512
#define MEMO_RESULTS_BYTES_MAX (512 << 10) /* all together */

struct rpc_memo_entry {
	struct buffer key;
	json_t *request;
	struct buffer result; /* empty unless it is known to stay the same */
};

/* A zeroed struct is empty. */
struct rpc_memo {
	struct rpc_memo_entry entries[MEMO_ENTRIES];
	size_t results_bytes;
};

/* The entry whose request, with its id updated, is what @text parses to; or NULL. */
struct rpc_memo_entry *rpc_memo_find(struct rpc_memo *memo, const char *text, size_t len);

/* Remembers that @text parses to @request, if it is of a simple enough form. */
void rpc_memo_add(struct rpc_memo *memo, const char *text, size_t len, json_t *request);

/* Keeps a result for an entry that has none, if there is room. */
void rpc_memo_keep(struct rpc_memo *memo, struct rpc_memo_entry *entry, const char *result,
		   size_t len);

void rpc_memo_clear(struct rpc_memo *memo);
