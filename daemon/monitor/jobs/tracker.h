/* Follows who is on the GPUs: the processes for requests, and the jobs for the history. */
#pragma once

#include "daemon/monitor/jobs/proc-thread.h"
#include "daemon/store/job-log.h"
#include "proto/method/method.h"

struct tracker;

/* @on_progress is called whenever something that gave -EAGAIN is worth asking for again. */
struct tracker *tracker_new(uv_loop_t *loop, struct store *store, void (*on_progress)(void *data),
			    void *data);

/* Writes the jobs' last figures, so close the store after this. */
void tracker_close(struct tracker *tracker);

/* Charges the jobs for a period that has ended with the readings of @live. */
void tracker_end_period(struct tracker *tracker, const struct inventory *inventory,
			const struct live *live);

/* As proc_thread_get(), with the indices of @inventory. Every process has its owner here. */
int tracker_refresh(struct tracker *tracker, const struct inventory *inventory, bool full,
		    int64_t not_before_us, const json_t **processes, struct error *err);

/* As lookup_new(). */
struct lookup *tracker_look_up(struct tracker *tracker, const struct caller *caller, bool private);

/* Starts job_log_read(), with running jobs as of the last period. Returns 0 or -ENODATA. */
int tracker_read_jobs(struct tracker *tracker, const struct job_filter *filter,
		      struct store_read **read, struct error *err);
