/* Scans the processes and looks callers up, on a thread, and keeps the latest results. */
#pragma once

#include "daemon/monitor/jobs/privacy.h"
#include "proto/model/inventory.h"

#include <uv.h>

/* A scan of 2000 processes takes a fraction of a second. After this, callers stop waiting. */
#define PROC_THREAD_DEADLINE_MS 3000

struct proc_thread;
struct lookup;

/* @on_progress is called whenever something that gave -EAGAIN is worth asking for again. */
struct proc_thread *proc_thread_new(uv_loop_t *loop, void (*on_progress)(void *data), void *data);

/* Free the lookups first. */
void proc_thread_close(struct proc_thread *thread);

/* Says which GPUs there are. Returns true if they have changed, which voids all earlier scans. */
bool proc_thread_set_gpus(struct proc_thread *thread, const struct inventory *inventory);

/*
 * Gives the processes, borrowed, from a scan that began at @not_before_us or later. It is a full
 * one if @full is set. Returns 0, -EAGAIN if such a scan is now on its way, or -ENODATA.
 */
int proc_thread_get(struct proc_thread *thread, bool full, int64_t not_before_us,
		    const json_t **processes, struct error *err);

/* Starts to find out what @caller may know. */
struct lookup *lookup_new(struct proc_thread *thread, const struct caller *caller, bool private);
void lookup_free(struct lookup *lookup); /* at any time; accepts NULL */

/* Gives the answer, borrowed. Returns 0, -EAGAIN or -ENODATA. */
int lookup_result(const struct lookup *lookup, const struct permission **permission,
		  struct error *err);
