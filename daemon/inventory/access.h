/* Whether the daemon may open the GPUs' devices and, if not, why. */
#pragma once

#include "daemon/inventory/scan.h"
#include "proto/util/buffer.h"

/* Adds the cause and the cure for the device at @path, and for @others like it. */
void access_explain(const struct scan *scan, const char *path, const struct device_access *access,
		    size_t others, struct buffer *out);

/* The problem if /dev/kfd cannot be opened although it should, or NULL. */
json_t *access_check_kfd(const struct scan *scan);

/* The same for a forbidden render node too, since even one keeps the runtime from starting. */
json_t *access_check_all(const struct scan *scan);
