/* Params that several of the daemon's own methods take. Each function returns 0 or -errno. */
#pragma once

#include "daemon/monitor/jobs/job-id.h"
#include "proto/util/error.h"

#include <jansson.h>
#include <stdint.h>

/* Reads "since" and "limit", for a method that asks the history. */
int params_get_range(const json_t *params, int64_t *since_ms, json_int_t *limit, struct error *err);

/* Reads a job's ID, which is text or a number. @id is empty if it is absent. */
int params_get_job_id(const json_t *params, const char *key, char id[JOB_ID_MAX],
		      struct error *err);
