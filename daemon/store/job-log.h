/* The jobs in the history: one record for each job and user, with sums for each of its GPUs. */
#pragma once

#include "daemon/monitor/jobs/privacy.h"
#include "daemon/store/store.h"
#include "proto/model/inventory.h"

/* Older records go, unless their jobs still run. With 8 GPUs in each, these take about 10 MB. */
#define JOBS_KEPT_MAX 10000

/* A job holds no GPU between its steps. After a longer pause than this, it gets a new record. */
#define JOB_PAUSE_MAX_MS (24 * 60 * 60 * 1000)

struct job_filter {
	const char *id;	  /* or NULL */
	int64_t since_ms; /* of those that have ended */
	json_int_t limit; /* the newest are given */
	const struct permission *permission;
	char card[PCI_ADDRESS_MAX]; /* or empty. With it, only the use of that card is given */
	json_t *partition;	    /* the number of one of its partitions, or NULL */
};

/*
 * Adds @sums to the records. It is an array of jobs, with kind, id, sluid, uid, user, started_ms,
 * seen_ms, running and gpus, an array of the GPUs' columns. A job that is not in it does not run.
 */
void job_log_add(struct store *store, const json_t *sums);

/* The output has "jobs", oldest first, "restricted", and "truncated" if some were left out. */
struct store_read *job_log_read(struct store *store, const struct job_filter *filter);
