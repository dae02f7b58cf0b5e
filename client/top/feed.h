/* Asks about the node once an interval. It has a thread, so that a hung daemon stops no key. */
#pragma once

#include "client/common/cli.h"

/* The answers of one round. */
struct snapshot {
	int64_t asked_ms; /* when the round began, on the monotonic clock */
	int64_t time_ms;  /* the same as a time of day */
	int code;	  /* 0, or the negative errno with which there is no answer at all */
	json_t *status, *health;
	json_t *processes;  /* may be NULL even if @code is 0 */
	struct error error; /* why any of the three is missing */
};

void snapshot_free(struct snapshot *snapshot); /* accepts NULL */

struct feed;

/* The thread has the caller's signal mask. @cli must last as long as the process. */
int feed_new(const struct cli *cli, int64_t interval_ms, struct feed **out, struct error *err);

/* Never waits: a thread that is in the middle of a call frees the feed when that has ended. */
void feed_close(struct feed *feed);

/* A descriptor that is readable while there is a snapshot to take. */
int feed_get_fd(const struct feed *feed);

/* Returns the newest snapshot, which the caller then owns, or NULL if there is no new one. */
struct snapshot *feed_take(struct feed *feed);
