#include "daemon/store/batch.h"

#include "daemon/store/database.h"
#include "daemon/store/sql.h"
#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>

struct batch_item *batch_item_new(store_fn *fn, const json_t *input)
{
	struct batch_item *item = xcalloc(1, sizeof(*item));

	item->fn = fn;
	item->input = json_deep_copy(input);
	return item;
}

static void free_item(struct batch_item *item)
{
	json_decref(item->input);
	json_decref(item->output);
	free(item);
}

void batch_item_remove(struct batch_items *list, struct batch_item *item)
{
	TAILQ_REMOVE(list, item, link);
	free_item(item);
}

void batch_items_clear(struct batch_items *list)
{
	for (struct batch_item *item = TAILQ_FIRST(list), *next; item; item = next) {
		next = TAILQ_NEXT(item, link);
		free_item(item);
	}
	TAILQ_INIT(list);
}

struct batch *batch_new(const char *path)
{
	struct batch *batch = xcalloc(1, sizeof(*batch));

	TAILQ_INIT(&batch->writes);
	TAILQ_INIT(&batch->reads);
	batch->values = json_object();
	batch->path = xstrdup(path);
	return batch;
}

void batch_free(struct batch *batch)
{
	batch_items_clear(&batch->writes);
	batch_items_clear(&batch->reads);
	sqlite3_close(batch->db);
	json_decref(batch->values);
	json_decref(batch->saved);
	json_decref(batch->problem);
	free(batch->path);
	free(batch);
}

static int load_values(struct batch *batch)
{
	json_t *rows = json_array(), *row;
	int r = sql_run(batch->db, "SELECT name, value FROM saved", NULL, rows);
	size_t i;

	batch->saved = json_object();
	json_array_foreach(rows, i, row)
		json_put(batch->saved, json_get_text(row, "name"),
			 json_incref(json_object_get(row, "value")));
	json_decref(rows);
	return r;
}

static int save_values(const struct batch *batch)
{
	int r = SQLITE_OK;
	const char *name;
	json_t *value;

	json_object_foreach(batch->values, name, value) {
		json_t *row = json_pack("{ss sO}", "name", name, "value", value);

		if (r == SQLITE_OK)
			r = sql_run(batch->db, "REPLACE INTO saved VALUES (:name, :value)", row,
				    NULL);
		json_decref(row);
	}
	return r;
}

static int commit_writes(struct batch *batch, struct error *err)
{
	int r = sql_run(batch->db, "BEGIN IMMEDIATE", NULL, NULL);
	const struct batch_item *item;

	if (r == SQLITE_OK && batch->values_changed)
		r = save_values(batch);
	TAILQ_FOREACH(item, &batch->writes, link)
		if (r == SQLITE_OK)
			r = item->fn(batch->db, item->input, NULL);
	if (r == SQLITE_OK)
		r = sql_run(batch->db, "COMMIT", NULL, NULL);
	if (r != SQLITE_OK) {
		database_describe_failure(batch->db, r, err);
		sql_run(batch->db, "ROLLBACK", NULL, NULL);
		return r;
	}
	batch_items_clear(&batch->writes);
	batch->values_changed = false;
	return SQLITE_OK;
}

/* Runs all reads, whatever becomes of each, and returns the last failure. */
static int run_reads(struct batch *batch)
{
	int failure = SQLITE_OK;
	struct batch_item *item;

	TAILQ_FOREACH(item, &batch->reads, link) {
		json_t *output = json_object();
		int r = item->fn(batch->db, item->input, output);

		json_decref(item->output);
		item->output = r == SQLITE_OK ? json_incref(output) : NULL;
		failure = r == SQLITE_OK ? failure : r;
		json_decref(output);
	}
	return failure;
}

static int try_batch(struct batch *batch, struct error *err)
{
	int r = batch->db ? SQLITE_OK : database_open(batch->path, &batch->db, err), read;

	if (r != SQLITE_OK)
		return r;
	if (!batch->saved && (r = load_values(batch)) != SQLITE_OK)
		return database_describe_failure(batch->db, r, err);
	if (batch->values_changed || !TAILQ_EMPTY(&batch->writes))
		r = commit_writes(batch, err);
	/* A full disk can still be read. */
	read = run_reads(batch);
	return read == SQLITE_OK ? r : database_describe_failure(batch->db, read, err);
}

/* The next batch opens the file anew, which may have been repaired or replaced by then. */
static void close_file(struct batch *batch)
{
	sqlite3_close(batch->db);
	batch->db = NULL;
	batch->values_changed = json_object_size(batch->values) > 0;
}

static bool file_was_moved(sqlite3 *db)
{
	int moved = 0;

	sqlite3_file_control(db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
	return moved;
}

/*
 * SQLite leaves the write-ahead log of a moved file where it is. The newest records would then be
 * missing from that file, and be deleted, or be mixed into a backup that has taken its place.
 */
static void let_go_of_moved_file(struct batch *batch)
{
	sqlite3_wal_checkpoint_v2(batch->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
	close_file(batch);
}

static json_t *report_damaged_file(const char *path)
{
	char *name = database_find_damaged(path);
	json_t *problem = NULL;

	if (name)
		problem = problem_new(PROBLEM_HISTORY_DAMAGED,
				      "the history was damaged, and a new one has been begun; the "
				      "old one is kept as %s, which you can move away or delete",
				      name);
	free(name);
	return problem;
}

void batch_run(struct batch *batch)
{
	struct error err;
	int r;

	if (batch->db && file_was_moved(batch->db))
		let_go_of_moved_file(batch);
	r = try_batch(batch, &err);
	if (database_is_damaged(r)) {
		close_file(batch);
		if (database_set_aside(batch->path))
			r = try_batch(batch, &err);
	}
	json_decref(batch->problem);
	if (r == SQLITE_OK)
		batch->problem = report_damaged_file(batch->path);
	else
		batch->problem = problem_new(PROBLEM_HISTORY_UNAVAILABLE,
					     "cannot keep the history in %s: %s; check the folder "
					     "and its disk",
					     batch->path, err.message);
}
