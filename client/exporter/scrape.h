/* The exporter's side of the daemon's socket. */
#pragma once

#include "client/common/metrics/metrics.h"

/* Well inside Prometheus's default of 10 s, and past the daemon's wait for a GPU that hangs. */
#define DAEMON_TIMEOUT_MS 2000
/* After a timeout, the scrapes that queued up behind it are answered without asking again. */
#define STALL_PAUSE_MS 1000

/* Set the first member and zero the rest. */
struct scraper {
	const char *socket;
	struct gpuinfo_client *client;
	struct metrics metrics;
	int64_t paused_until_ms;
	size_t last_len;
	bool down;
};

/* Always adds a valid text. Logs when the daemon goes and when it is back. */
void scraper_run(struct scraper *scraper, struct buffer *out);
void scraper_free(struct scraper *scraper);
