/* Following the daemon's changes, across its restarts. */
#pragma once

#include "client/common/source.h"

/*
 * Calls @fn with the node's state now and after each change, until it returns something other
 * than EXIT_YES; and returns that. If the daemon is not there at the start, that is an error.
 */
int follow_changes(struct cli *cli, answer_fn *fn, void *data);
