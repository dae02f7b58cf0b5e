#include "daemon/store/store.h"

#include "daemon/store/batch.h"
#include "daemon/worker.h"
#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <errno.h>
#include <stdlib.h>

/* After this, the daemon starts, answers or stops without the disk. */
#define DEADLINE_MS 3000
#define RETRY_MS 2000
/* Bounds the memory that a failing disk costs. The oldest writes are given up first. */
#define WAITING_WRITES_MAX 1000

struct store {
	const struct store_ops *ops;
	void *data;
	struct worker *worker;
	struct batch *batch; /* the worker's */
	uv_timer_t timer;    /* starts the next batch, or is the deadline of one that runs */

	/* For the next batch. */
	struct batch_items writes;
	json_t *values;

	LIST_HEAD(, store_read) reads; /* that have not ended */
	json_t *problem;
	bool opened, overdue, closing;
	char path[];
};

struct store_read {
	LIST_ENTRY(store_read) link;
	store_fn *fn;
	json_t *input, *output;
	struct batch_item *item; /* while it is in the batch */
	struct error failure;
	bool ended;
};

static void on_timer(uv_timer_t *timer);

static void start_soon(struct store *store)
{
	if (!worker_is_busy(store->worker))
		uv_timer_start(&store->timer, on_timer, 0, 0);
}

static void drop_oldest_writes(struct batch_items *writes)
{
	const struct batch_item *item;
	size_t count = 0;

	TAILQ_FOREACH(item, writes, link)
		count++;
	for (; count > WAITING_WRITES_MAX; count--)
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads TAILQ_REMOVE() */
		batch_item_remove(writes, TAILQ_FIRST(writes));
}

static void end_read(const struct store *store, struct store_read *read, json_t *output)
{
	LIST_REMOVE(read, link);
	if (read->item)
		read->item->owner = NULL;
	read->item = NULL;
	read->ended = true;
	read->output = json_incref(output);
	if (!output)
		error_format(&read->failure, "%s", json_get_text(store->problem, "message"));
}

static void on_closed(uv_handle_t *handle)
{
	struct store *store = handle->data;

	batch_items_clear(&store->writes);
	json_decref(store->values);
	json_decref(store->problem);
	free(store);
}

static void finish_closing(struct store *store)
{
	worker_free(store->worker);
	uv_close((uv_handle_t *)&store->timer, on_closed);
}

static void report_progress(struct store *store, const json_t *saved)
{
	if (!store->opened) {
		store->opened = true;
		store->ops->on_open(store->data, saved);
	}
	store->ops->on_progress(store->data);
}

/* Lets the daemon go on without a thread that is stuck, or that cannot be had. */
static void give_up_waiting(struct store *store, const char *cause)
{
	if (store->closing) {
		finish_closing(store);
		return;
	}
	json_decref(store->problem);
	store->problem = problem_new(PROBLEM_HISTORY_UNAVAILABLE,
				     "cannot keep the history in %s: %s", store->path, cause);
	while (!LIST_EMPTY(&store->reads))
		end_read(store, LIST_FIRST(&store->reads), NULL);
	report_progress(store, NULL);
}

static void fill_batch(struct store *store)
{
	struct batch *batch = store->batch;
	struct store_read *read;

	TAILQ_CONCAT(&batch->writes, &store->writes, link);
	drop_oldest_writes(&batch->writes);
	batch->values_changed |= json_object_size(store->values) > 0;
	json_object_update(batch->values, store->values);
	json_object_clear(store->values);
	batch_items_clear(&batch->reads);
	LIST_FOREACH(read, &store->reads, link) {
		read->item = batch_item_new(read->fn, read->input);
		read->item->owner = read;
		TAILQ_INSERT_TAIL(&batch->reads, read->item, link);
	}
}

static void on_timer(uv_timer_t *timer)
{
	struct store *store = timer->data;
	int r;

	if (worker_is_busy(store->worker)) {
		store->overdue = true;
		give_up_waiting(store, "its disk does not answer; see dmesg");
		return;
	}
	fill_batch(store);
	uv_timer_start(timer, on_timer, DEADLINE_MS, 0);
	r = worker_start(store->worker);
	if (r < 0)
		give_up_waiting(store, "gpuinfod cannot start a thread; raise its task limit");
}

static bool has_new_work(const struct store *store)
{
	return !TAILQ_EMPTY(&store->writes) || json_object_size(store->values) ||
	       !LIST_EMPTY(&store->reads);
}

static void on_batch_done(void *data)
{
	struct store *store = data;
	struct batch *batch = store->batch;
	struct batch_item *item;

	store->overdue = false;
	json_decref(store->problem);
	store->problem = json_deep_copy(batch->problem);
	TAILQ_FOREACH(item, &batch->reads, link)
		if (item->owner)
			end_read(store, item->owner, item->output);
	batch_items_clear(&batch->reads);
	if (has_new_work(store))
		start_soon(store);
	else if (store->closing)
		finish_closing(store);
	else if (store->problem)
		uv_timer_start(&store->timer, on_timer, RETRY_MS, 0);
	else
		uv_timer_stop(&store->timer);
	if (!store->closing)
		report_progress(store, batch->saved);
}

static void run_batch(void *batch)
{
	batch_run(batch);
}

static void free_batch(void *batch)
{
	batch_free(batch);
}

struct store *store_new(uv_loop_t *loop, const char *path, const struct store_ops *ops, void *data)
{
	static const struct worker_ops worker_ops = { run_batch, on_batch_done, free_batch };
	struct store *store = xcalloc(1, sizeof(*store) + strlen(path) + 1);

	store->ops = ops;
	store->data = data;
	stpcpy(store->path, path);
	store->batch = batch_new(path);
	store->worker = worker_new(loop, &worker_ops, store->batch, store);
	store->values = json_object();
	TAILQ_INIT(&store->writes);
	uv_timer_init(loop, &store->timer);
	store->timer.data = store;
	start_soon(store);
	return store;
}

void store_close(struct store *store)
{
	store->closing = true;
	if (store->overdue)
		finish_closing(store);
	else
		start_soon(store);
}

void store_write(struct store *store, store_fn *fn, const json_t *input)
{
	struct batch_item *item = batch_item_new(fn, input);

	TAILQ_INSERT_TAIL(&store->writes, item, link);
	if (store->overdue)
		drop_oldest_writes(&store->writes);
	start_soon(store);
}

void store_save(struct store *store, const char *name, const json_t *value)
{
	struct buffer text = { 0 };

	buffer_add_json(&text, value);
	json_put(store->values, name, json_string_nocheck(buffer_text(&text)));
	buffer_free(&text);
	start_soon(store);
}

struct store_read *store_read_new(struct store *store, store_fn *fn, const json_t *input)
{
	struct store_read *read = xcalloc(1, sizeof(*read));

	read->fn = fn;
	read->input = json_deep_copy(input);
	LIST_INSERT_HEAD(&store->reads, read, link);
	if (store->overdue)
		end_read(store, read, NULL);
	start_soon(store);
	return read;
}

void store_read_free(struct store_read *read)
{
	if (!read->ended)
		LIST_REMOVE(read, link);
	if (read->item)
		read->item->owner = NULL;
	json_decref(read->input);
	json_decref(read->output);
	free(read);
}

int store_read_result(const struct store_read *read, json_t **output, struct error *err)
{
	if (!read->ended)
		return -EAGAIN;
	if (!read->output)
		return error_set(err, -ENODATA, "%s", read->failure.message);
	*output = json_incref(read->output);
	return 0;
}

const json_t *store_problem(const struct store *store)
{
	return store->problem;
}
