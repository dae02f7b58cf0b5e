/* gpuinfo-exporter's metrics, for node_exporter's textfile collector. */
#include "client/cli/export/format.h"
#include "client/common/metrics/metrics.h"
#include "client/common/source.h"

static int write_metrics(const struct subject *subject, struct buffer *out, struct error *err)
{
	struct metrics metrics = { 0 };
	struct gpuinfo_client *client;
	int r;

	if (subject->cli->from)
		return metrics_from_inventory(subject->inventory->json, out, err);
	r = source_connect(subject->cli, &client, err);
	if (r < 0)
		return r;
	r = metrics_collect(&metrics, client, out, err);
	metrics_free(&metrics);
	gpuinfo_client_close(client);
	return r;
}

const struct format prometheus_format = {
	"prometheus", "interval", write_metrics, .polled = true, .fields = "",
};
