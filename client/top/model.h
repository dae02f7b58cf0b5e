/* What is known of the node at present. An answer is forgotten as soon as it is out of date. */
#pragma once

#include "client/top/feed.h"
#include "client/top/history.h"

/* Panels read the members, and only this module changes them. */
struct model {
	/*
	 * The GPUs of "status", each with the "problems" and the rows of @uses that are about it.
	 * Without a current answer they have only what names them.
	 */
	json_t *gpus;
	json_t *hostname;
	json_t *health; /* that method's result; NULL without a current answer */
	json_t *uses;	/* a row for each GPU of each process; NULL if they are not known */
	json_int_t hidden_processes;
	struct error trouble; /* why @health or @uses is NULL */
	int64_t time_ms;      /* the time of day of the last answer; 0 before the first */
	struct history *history;

	int64_t interval_ms;
	int64_t expires_ms; /* on the monotonic clock */
};

struct model *model_new(int64_t interval_ms);
void model_free(struct model *model); /* accepts NULL */

void model_update(struct model *model, const struct snapshot *snapshot);

/* Forgets what is too old at @now_ms. Returns how long it may be until the next call. */
int64_t model_expire(struct model *model, int64_t now_ms);
