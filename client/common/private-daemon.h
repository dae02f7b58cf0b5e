/*
 * On a node where no gpuinfod runs, a command starts one of its own. That answers only this
 * process, keeps nothing, and ends when this process does, in whatever way.
 */
#pragma once

#include "client/libgpuinfo/gpuinfo.h"
#include "proto/util/error.h"

#include <jansson.h>
#include <stdbool.h>

/*
 * Gives the connection to a private daemon that can answer this call, and starts one unless it
 * runs. The connection is borrowed until the next call. Returns 0, or -ENOTCONN with the cause.
 */
int private_daemon_connect(const char *method, const json_t *params, struct gpuinfo_client **out,
			   struct error *err);
