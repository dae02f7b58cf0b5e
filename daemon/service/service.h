/* Ties the daemon's parts together: the node, the sampler, health, the store and the clients. */
#pragma once

#include "daemon/config.h"

#include <uv.h>

struct service;

/* The texts must last as long as the service. */
struct service_settings {
	int64_t probe_timeout_ms, settle_ms, period_ms;
	const char *config_path; /* NULL for the default */
	const char *state_path, *history_path;
	/* The listener, which stays the caller's, or a private daemon's connection. */
	int socket_fd;
	/* It serves one command and has no past: no state file, no history, and never "healthy". */
	bool is_private;
	bool no_runtime; /* see struct node_settings */
};

/* Takes @config, even on failure. Fails only if the daemon's own program cannot be found. */
int service_new(uv_loop_t *loop, const struct service_settings *settings, struct config *config,
		struct service **out);

/* Reads the config and sysfs again, and probes at once. */
void service_reload(struct service *service);

/* The loop runs out once the history has been written. */
void service_close(struct service *service);
