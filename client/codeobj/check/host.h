/* The verdict on a program for one host. */
#pragma once

#include "client/codeobj/check/part-report.h"
#include "proto/model/inventory.h"

/*
 * Returns a new object, as for `match`, with the host's "gpus" and "verdict". @params are the
 * job's. What is found of each part is added to @report, unless that is NULL.
 */
json_t *host_verdict(const struct program *program, const struct inventory *inventory,
		     const json_t *params, struct part_report *report);
