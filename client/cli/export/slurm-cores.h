/*
 * Cores= for gres.conf. Slurm wants all the cores of one socket, numbered as hwloc does: socket by
 * socket in the order of their lowest CPUs, whatever the kernel's numbering of threads.
 */
#pragma once

#include "proto/util/error.h"
#include "proto/util/range.h"

#include <stdbool.h>

struct slurm_cores;

/*
 * Reads this host's CPUs. @unit is what Slurm takes for a socket: "socket" or "numa".
 * Returns 0, -EINVAL for another @unit, or -ENODATA. The caller frees *out with free().
 */
int slurm_cores_read(const char *unit, struct slurm_cores **out, struct error *err);

/* Gives the cores of the socket that has all of the CPU list @cpus. False if there is none. */
bool slurm_cores_find(const struct slurm_cores *cores, const char *cpus, struct range *out);
