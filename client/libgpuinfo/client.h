/* What the library's files share. */
#pragma once

#include "client/libgpuinfo/gpuinfo.h"

#include <jansson.h>

/* Records the cause for gpuinfo_client_get_error(), and returns @code. NULL means strerror(). */
int gpuinfo_client_fail(struct gpuinfo_client *client, int code, const char *cause);

/* Makes the "caller" param. */
int gpuinfo_caller_new(json_t **out);

/* Compact text for free(), or NULL if memory ran out. Takes @json's reference. */
char *gpuinfo_json_print(json_t *json);
