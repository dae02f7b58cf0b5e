#include "client/exporter/scrape.h"

#include "proto/util/clock.h"
#include "proto/util/log.h"

#include <errno.h>

static int collect(struct scraper *scraper, struct buffer *out, struct error *err)
{
	int r = scraper->client ? 0 : gpuinfo_client_open(scraper->socket, &scraper->client);

	if (r < 0) {
		metrics_add_down(out);
		return error_set(err, r, "%s", strerror(-r));
	}
	gpuinfo_client_set_timeout(scraper->client, DAEMON_TIMEOUT_MS);
	return metrics_collect(&scraper->metrics, scraper->client, out, err);
}

void scraper_run(struct scraper *scraper, struct buffer *out)
{
	struct error err;
	int r;

	if (clock_now_ms() < scraper->paused_until_ms) {
		metrics_add_down(out);
		return;
	}
	buffer_reserve(out, scraper->last_len + scraper->last_len / 16);
	r = collect(scraper, out, &err);
	scraper->last_len = out->len;
	if (r == -ETIMEDOUT)
		scraper->paused_until_ms = clock_now_ms() + STALL_PAUSE_MS;
	if (r < 0 && !scraper->down)
		log_warning("no answer from gpuinfod at %s: %s; see 'systemctl status gpuinfod'",
			    scraper->socket, err.message);
	if (r == 0 && scraper->down)
		log_info("gpuinfod answers again");
	scraper->down = r < 0;
}

void scraper_free(struct scraper *scraper)
{
	gpuinfo_client_close(scraper->client);
	metrics_free(&scraper->metrics);
}
