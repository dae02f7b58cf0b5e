/*
 * The history, in SQLite. A disk can be slow, full or broken, so all work on it is done on a
 * thread, and the daemon goes on without it. What is written in one pass of the event loop is
 * committed together, and a read sees all that was written before it.
 */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>
#include <sqlite3.h>
#include <uv.h>

struct store;
struct store_read;

/*
 * Work for the store's thread, which returns SQLITE_OK or an error of SQLite's. For a read, @output
 * is an object to add the answer to; for a write it is NULL. A failed write may be run again.
 */
typedef int store_fn(sqlite3 *db, const json_t *input, json_t *output);

struct store_ops {
	/*
	 * Called once, with an object of all that store_save() kept. That is empty if the file
	 * cannot be read, or takes too long. Write nothing before this.
	 */
	void (*on_open)(void *data, const json_t *saved);
	/* A read has ended, or store_problem() has changed. */
	void (*on_progress)(void *data);
};

struct store *store_new(uv_loop_t *loop, const char *path, const struct store_ops *ops, void *data);

/* Writes what is left, unless that takes too long, and then frees the store. */
void store_close(struct store *store);

/* Runs @fn with a copy of @input. While the disk fails, the latest writes wait for it in memory. */
void store_write(struct store *store, store_fn *fn, const json_t *input);

/* Keeps a copy of @value, an object or an array, for the next start, in place of the last one. */
void store_save(struct store *store, const char *name, const json_t *value);

/* Starts @fn with a copy of @input. The caller frees the read, which it may do at any time. */
struct store_read *store_read_new(struct store *store, store_fn *fn, const json_t *input);
void store_read_free(struct store_read *read);

/* Gives a reference to the output. Returns 0, -EAGAIN while it is under way, or -ENODATA. */
int store_read_result(const struct store_read *read, json_t **output, struct error *err);

/* What is wrong with the history, or NULL. Borrowed. */
const json_t *store_problem(const struct store *store);
