/*
 * A thread for one job that may block for good. libuv's pool will not do: a few stuck reads
 * would fill it, and it is joined at exit.
 */
#pragma once

#include <stdbool.h>
#include <uv.h>

struct worker;

struct worker_ops {
	void (*run)(void *job);	   /* on the thread */
	void (*done)(void *owner); /* then on the loop */
	void (*free)(void *job);   /* on either, once neither needs it */
};

/*
 * The worker owns @job, which may outlive @owner. The loop may touch the job only while the worker
 * is not busy. The thread starts with the first run.
 */
struct worker *worker_new(uv_loop_t *loop, const struct worker_ops *ops, void *job, void *owner);

/* Runs the job, which must not be busy. Fails only if no thread can be made. */
int worker_start(struct worker *worker);

/* From worker_start() until done() is called. */
bool worker_is_busy(const struct worker *worker);

/* Never waits for a running job, and done() is not called after it. Accepts NULL. */
void worker_free(struct worker *worker);
