/* The store's side that runs on its thread: one batch of writes and reads at a time. */
#pragma once

#include "daemon/store/store.h"

#include <stdbool.h>
#include <sys/queue.h>

/* One call of a store_fn. */
struct task {
	TAILQ_ENTRY(task) link;
	store_fn *fn;
	json_t *input;
	json_t *output; /* of a read that has succeeded */
	void *owner;	/* the thread never looks at this */
};
TAILQ_HEAD(task_list, task);

/* The loop fills this in and reads it, but only while the thread is not running it. */
struct batch {
	struct task_list writes; /* those that have been committed are removed */
	struct task_list reads;
	json_t *values; /* all that store_save() was given, by name */
	bool values_changed;

	json_t *saved;	 /* the values that the file held when it was opened */
	json_t *problem; /* or NULL */

	char *path;
	sqlite3 *db;
};

struct task *task_new(store_fn *fn, const json_t *input);
void task_remove(struct task_list *list, struct task *task);
void tasks_clear(struct task_list *list);

struct batch *batch_new(const char *path);
void batch_run(struct batch *batch);
void batch_free(struct batch *batch);
