/* The store's side that runs on its thread: one batch of writes and reads at a time. */
#pragma once

#include "daemon/store/store.h"

#include <stdbool.h>
#include <sys/queue.h>

/* One call of a store_fn. */
struct batch_item {
	TAILQ_ENTRY(batch_item) link;
	store_fn *fn;
	json_t *input;
	json_t *output; /* of a read that has succeeded */
	void *owner;	/* the thread never looks at this */
};
TAILQ_HEAD(batch_items, batch_item);

/* The loop fills this in and reads it, but only while the thread is not running it. */
struct batch {
	struct batch_items writes; /* those that have been committed are removed */
	struct batch_items reads;
	json_t *values; /* all that store_save() was given, by name, as JSON text */
	bool values_changed;

	json_t *saved;	 /* the values that the file held when it was opened */
	json_t *problem; /* or NULL */

	char *path;
	sqlite3 *db;
};

struct batch_item *batch_item_new(store_fn *fn, const json_t *input);
void batch_item_remove(struct batch_items *list, struct batch_item *item);
void batch_items_clear(struct batch_items *list);

struct batch *batch_new(const char *path);
void batch_run(struct batch *batch);
void batch_free(struct batch *batch);
