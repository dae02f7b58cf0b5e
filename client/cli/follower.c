#include "client/cli/follower.h"

#include "client/common/source.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/log.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#define RETRY_MS 500

struct follower {
	struct gpuinfo_client *client;
	bool subscribed;
	bool loss_reported;
};

int follower_new(const struct cli *cli, struct follower **out, struct error *err)
{
	struct gpuinfo_client *client;
	int r = source_connect(cli, &client, err);

	if (r < 0)
		return r;
	*out = xcalloc(1, sizeof(**out));
	(*out)->client = client;
	return 0;
}

void follower_free(struct follower *follower)
{
	if (follower)
		gpuinfo_client_close(follower->client);
	free(follower);
}

/* Returns -EAGAIN if no state has come, and -ECONNRESET for a loss that is news. */
static int take_state(struct follower *follower, json_t **state)
{
	int r = follower->subscribed ? 0 : gpuinfo_client_subscribe(follower->client);
	struct error err;

	if (r < 0)
		error_format(&err, "%s", gpuinfo_client_get_error(follower->client));
	else
		r = source_receive(follower->client, state, &err);
	follower->subscribed = r == 0 || r == -EAGAIN;
	if (r == 0)
		follower->loss_reported = false;
	if (follower->subscribed)
		return r;
	if (follower->loss_reported)
		return -EAGAIN;
	log_warning("%s; waiting for it", err.message);
	follower->loss_reported = true;
	return -ECONNRESET;
}

/* Sleeps until there is something to read, or until it is time to try the daemon again. */
static int sleep_at_most(const struct follower *follower, int64_t limit_ms)
{
	int64_t wait_ms = MIN(limit_ms, follower->subscribed ? INT32_MAX : RETRY_MS);
	struct timespec wait = { wait_ms / 1000, wait_ms % 1000 * 1000000 };
	struct pollfd connection = { gpuinfo_client_get_fd(follower->client), POLLIN, 0 };
	sigset_t none;

	sigemptyset(&none);
	return ppoll(&connection, follower->subscribed, &wait, &none) < 0 ? -errno : 0;
}

int follower_wait(struct follower *follower, int64_t timeout_ms, json_t **state)
{
	int64_t deadline_ms = timeout_ms < 0 ? INT64_MAX : clock_now_ms() + timeout_ms;
	int r;

	while ((r = take_state(follower, state)) == -EAGAIN) {
		if (sleep_at_most(follower, MAX(deadline_ms - clock_now_ms(), 0)) == -EINTR)
			return -EINTR;
		if (clock_now_ms() >= deadline_ms)
			return -ETIMEDOUT;
	}
	return r;
}

int follower_run(struct cli *cli, follower_fn *fn, void *data)
{
	struct follower *follower;
	struct error err;
	int code = EXIT_YES, r = follower_new(cli, &follower, &err);

	if (r < 0)
		return cli_fail(r, &err);
	while (code == EXIT_YES) {
		json_t *state = NULL;

		if (follower_wait(follower, -1, &state) == 0)
			code = fn(cli, state, data);
		json_decref(state);
		cli_flush(cli);
	}
	follower_free(follower);
	return code;
}
