/* gpuinfo-exporter's metrics, for node_exporter's textfile collector. */
#include "client/cli/export/format.h"
#include "client/common/metrics/metrics.h"
#include "client/common/source.h"

static int write_saved(const struct format_input *input, struct buffer *out, struct error *err)
{
	return metrics_add_saved(input->inventory, out, err);
}

static int write_live(const struct cli *cli, struct buffer *out, struct error *err)
{
	struct metrics_collector *collector;
	struct gpuinfo_client *client;
	int r = source_connect(cli, &client, err);

	if (r < 0)
		return r;
	collector = metrics_collector_new();
	r = metrics_collector_run(collector, client, out, err);
	metrics_collector_free(collector);
	gpuinfo_client_close(client);
	return r;
}

static void write_unknown(const struct inventory *last UNUSED, struct buffer *out)
{
	metrics_add_down(out);
}

const struct format prometheus_format = {
	.name = "prometheus",
	.options = "",
	.write = write_saved,
	.write_live = write_live,
	.good_line = "gpuinfo_up 1",
	.write_unknown = write_unknown,
};
