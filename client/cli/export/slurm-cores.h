/*
 * Cores= for gres.conf. Slurm wants all the cores of one socket, numbered as hwloc does: socket by
 * socket in the order of their lowest CPUs, whatever the kernel's numbering of threads.
 */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"

#include <stdbool.h>

struct slurm_cores;

/*
 * Reads this host's CPUs. @unit is what Slurm takes for a socket: "socket" or "numa".
 * Returns 0, -EINVAL for another @unit, or -ENODATA. The caller frees *out with free().
 */
int slurm_cores_read(const char *unit, struct slurm_cores **out, struct error *err);

/* Adds a range such as 48-95, or returns false unless the CPU list @cpus lies in one socket. */
bool slurm_cores_add(const struct slurm_cores *cores, const char *cpus, struct buffer *out);
