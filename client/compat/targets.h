/* The list that the tools for build systems print. */
#pragma once

#include "client/common/cli.h"

/*
 * Adds a line with the processor of each GPU that a HIP program started here would see, and returns
 * their number. If that is 0, it logs why. If the GPUs are not known, it logs why and returns a
 * negative errno.
 */
int targets_print(struct cli *cli);
