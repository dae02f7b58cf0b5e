#include "client/exporter/scrape.h"

#include "client/common/metrics/metrics.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/log.h"

#include <errno.h>
#include <stdlib.h>

/*
 * This is well inside Prometheus's default of 10 s, and longer than the daemon waits for a read
 * that hangs: half a second for a sensor, and 3 s for the processes.
 */
#define DAEMON_TIMEOUT_MS 4000
/* After a timeout, the scrapes that queued up behind it are answered without asking again. */
#define PAUSE_AFTER_TIMEOUT_MS 1000

struct scraper {
	const char *socket;
	struct gpuinfo_client *client;
	struct metrics_collector *collector;
	int64_t paused_until_ms;
	bool daemon_is_down;
};

struct scraper *scraper_new(const char *socket)
{
	struct scraper *scraper = xcalloc(1, sizeof(*scraper));

	scraper->socket = socket;
	scraper->collector = metrics_collector_new();
	return scraper;
}

void scraper_free(struct scraper *scraper)
{
	if (!scraper)
		return;
	gpuinfo_client_close(scraper->client);
	metrics_collector_free(scraper->collector);
	free(scraper);
}

static int collect(struct scraper *scraper, struct buffer *out, struct error *err)
{
	int r = scraper->client ? 0 : gpuinfo_client_open(scraper->socket, &scraper->client);

	if (r < 0) {
		metrics_add_down(out);
		return error_set(err, r, "%s", strerror(-r));
	}
	gpuinfo_client_set_timeout(scraper->client, DAEMON_TIMEOUT_MS);
	return metrics_collector_run(scraper->collector, scraper->client, out, err);
}

void scraper_run(struct scraper *scraper, struct buffer *out)
{
	struct error err;
	int r;

	if (clock_now_ms() < scraper->paused_until_ms) {
		metrics_add_down(out);
		return;
	}
	r = collect(scraper, out, &err);
	if (r == -ETIMEDOUT)
		scraper->paused_until_ms = clock_now_ms() + PAUSE_AFTER_TIMEOUT_MS;
	if (r < 0 && !scraper->daemon_is_down)
		log_warning("no answer from gpuinfod at %s: %s; see 'systemctl status gpuinfod'",
			    scraper->socket, err.message);
	if (r == 0 && scraper->daemon_is_down)
		log_info("gpuinfod answers again");
	scraper->daemon_is_down = r < 0;
}
