/* What the HSA runtime would report to this process, made from the node's inventory. */
#pragma once

#include "client/common/cli.h"

#include <errno.h>

#define ISA_PREFIX "amdgcn-amd-amdhsa--"

/*
 * Makes an object with the inventory's "driver" and "runtime", and with "agents": the CPUs, the
 * GPUs that this process would see, and the rest, in the runtime's order. @fields is as for
 * source_fetch_inventory().
 *
 * Logs why if there is no GPU. Returns 0, -ENODEV if the runtime would not start here, or another
 * negative errno if that is not known.
 */
int agents_fetch(const struct cli *cli, const char *fields, json_t **out);
