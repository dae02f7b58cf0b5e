#include "client/cli/commands.h"
#include "client/cli/filter.h"
#include "client/cli/outline.h"
#include "client/cli/when.h"
#include "client/common/csv.h"
#include "client/common/report.h"
#include "client/common/source.h"
#include "client/common/status-columns.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/times.h"

#include <errno.h>
#include <poll.h>

#define CSV_FIELDS                                                                                 \
	"index,pci_address,power_state,responding,busy_percent,memory_busy_percent,"               \
	"vram_used_bytes,vram_total_bytes,power_watts,power_cap_watts,pcie_speed_gt_s,"            \
	"pcie_width,temperatures.label,temperatures.celsius,clocks.label,clocks.hz,"               \
	"ecc.block,ecc.uncorrectable,ecc.correctable,age_ms,memory_used_bytes,"                    \
	"memory_total_bytes,energy_joules,fan_rpm,pcie_max_speed_gt_s,pcie_max_width,"             \
	"pcie_replays,bad_pages,throttle.reason,throttle.active,throttle.percent,"                 \
	"xgmi_links.port,xgmi_links.up,xgmi_links.read_bytes,xgmi_links.written_bytes"

static struct filter filter;
static int64_t max_age_ms = -1, interval_ms = -1;
static bool show_long, mine;

static void print(struct cli *cli, const json_t *result)
{
	const json_t *gpus = json_object_get(result, "gpus");

	if (!json_array_size(gpus)) {
		if (!json_object_get(result, "reason"))
			display_note(cli, filter.where ? "no GPU fits the terms"
						       : "the node has no GPU");
	} else if (show_long) {
		outline_add_list(&cli->out, "GPU", gpus);
	} else if (filter.fields) {
		filter_print_fields(&filter, gpus, &cli->out);
	} else {
		columns_print(&cli->out, status_columns, STATUS_COLUMN_COUNT, gpus);
	}
}

/* Shows one round of --interval, with its time. */
static void show_round(struct cli *cli, struct display display, json_t *result, bool first)
{
	int64_t now_ms = time_now_ms();
	json_t *stamp = json_pack("{so}", "time", time_format(now_ms));

	json_object_update(result, stamp);
	display.constants = stamp;
	if (cli->csv && first)
		csv_add_headings(&cli->out, display.columns);
	if (!cli->csv && !cli->json) {
		buffer_puts(&cli->out, first ? "" : "\n");
		when_add_local(&cli->out, now_ms);
		buffer_putc(&cli->out, '\n');
	}
	display_result(cli, &display, result);
	json_decref(stamp);
	cli_flush(cli);
}

/* Only a failure of the first round ends it, so that a log outlasts a restart of the daemon. */
static int stream(struct cli *cli, struct display display, const json_t *params)
{
	int64_t start_ms = clock_now_ms();
	struct buffer columns = { 0 };
	bool failing = false;
	struct error err;
	int r;

	buffer_printf(&columns, "time,%s", display.columns);
	display.columns = buffer_text(&columns);
	for (bool first = true;; first = false) {
		json_t *result = NULL;

		r = source_call(cli, "status", params, &result, &err);
		if (r < 0 && first)
			break;
		if (r == 0)
			show_round(cli, display, result, first);
		else if (!failing)
			log_warning("%s; trying again", err.message);
		failing = r < 0;
		json_decref(result);
		poll(NULL, 0, (int)(interval_ms - (clock_now_ms() - start_ms) % interval_ms));
	}
	buffer_free(&columns);
	return cli_fail(r, &err);
}

static int make_params(const struct cli *cli, json_t **params, struct error *err)
{
	json_t *view = NULL;
	int r = filter_to_params(&filter, status_fields, params, err);

	if (r == 0 && !interval_ms)
		r = error_set(err, -EINVAL, "--interval takes more than 0 seconds");
	if (r == 0 && mine)
		r = source_job_params(cli, &view, err);
	if (r < 0)
		return r;
	json_object_update_new(*params, view);
	/* Parsing is most of the time, so ask for no more than will be shown. */
	if (!cli->json && !cli->csv && !filter.fields && !show_long)
		json_put(*params, "fields", json_string(STATUS_COLUMN_FIELDS));
	/* No two rounds should show the same readings. */
	if (max_age_ms < 0 && interval_ms > 0)
		max_age_ms = interval_ms < 2000 ? interval_ms / 2 : 1000;
	json_put(*params, "max_age_ms", max_age_ms < 0 ? NULL : json_integer(max_age_ms));
	return 0;
}

static int run(struct cli *cli)
{
	struct report report = {
		.method = "status",
		.judge = filter.where || mine ? report_judge_gpus : NULL,
		.display = { print, .columns = CSV_FIELDS },
	};
	json_t *params = NULL;
	struct error err;
	int code, r = make_params(cli, &params, &err);

	if (filter.fields)
		report.display.columns = buffer_text(&filter.keys);
	if (r == 0 && interval_ms < 0)
		return report_run(cli, &report, params);
	code = r < 0 ? cli_fail(r, &err) : stream(cli, report.display, params);
	json_decref(params);
	return code;
}

const struct command status_command = {
	"status",
	.summary = "Show live readings for each physical GPU",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON,
	.options =
		(const struct option_spec[]){
			WHERE_OPTION(filter),
			FIELDS_OPTION(filter),
			{ "long", NULL, "show every reading", .flag = &show_long },
			{ "mine", NULL, "only the GPUs that this process would get",
			  .flag = &mine },
			{ "interval", "SECONDS", "keep running, and print the readings this often",
			  .seconds_ms = &interval_ms },
			{ "max-age-ms", "N", "take readings up to this old (default 1000)",
			  .count = &max_age_ms },
			{ 0 },
		},
	.run = run,
};
