/* What the typed calls need of a client, beyond the public functions. */
#pragma once

#include "client/libgpuinfo/gpuinfo.h"

/*
 * Records the cause for gpuinfo_client_get_error(), and returns @code. If @cause is NULL, the usual
 * words for @code are taken.
 */
int gpuinfo_client_fail(struct gpuinfo_client *client, int code, const char *cause);
