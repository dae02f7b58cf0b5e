/* A subscription to the daemon's changes that outlasts its restarts. */
#pragma once

#include "client/common/cli.h"

struct follower;

/* Fails as source_connect() does if the daemon is not there at the start. */
int follower_new(const struct cli *cli, struct follower **out, struct error *err);
void follower_free(struct follower *follower);

/*
 * Waits for the node's state, which comes after connecting and after each change. The caller owns
 * *state. A negative @timeout_ms means no limit. Signals that are blocked get through meanwhile.
 *
 * Returns 0, -ETIMEDOUT, -EINTR if a signal was handled, or -ECONNRESET once for each time that the
 * daemon goes away, which is also logged.
 */
int follower_wait(struct follower *follower, int64_t timeout_ms, json_t **state);

typedef int follower_fn(struct cli *cli, const json_t *state, void *data);

/*
 * Calls @fn with each state and then flushes the output, until it returns something other than
 * EXIT_YES. Returns that exit code.
 */
int follower_run(struct cli *cli, follower_fn *fn, void *data);
