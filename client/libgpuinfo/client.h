/* What the typed calls and our own programs need of a client, beyond the public functions. */
#pragma once

#include "client/libgpuinfo/gpuinfo.h"

/*
 * Makes a client of the connected socket @fd, which must not block, and takes it even on failure.
 * Such a client cannot connect again.
 */
int gpuinfo_client_adopt(int fd, struct gpuinfo_client **out);

/*
 * Records the cause for gpuinfo_client_get_error(), and returns @code. If @cause is NULL, the usual
 * words for @code are taken.
 */
int gpuinfo_client_fail(struct gpuinfo_client *client, int code, const char *cause);
