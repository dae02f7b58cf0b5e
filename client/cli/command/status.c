#include "client/cli/commands.h"
#include "client/common/filter.h"
#include "client/common/outline.h"
#include "client/common/report.h"
#include "client/common/table.h"
#include "proto/util/json.h"

#define GIB 1073741824.0
#define CSV_FIELDS                                                                                 \
	"index,pci_address,power_state,responding,busy_percent,memory_busy_percent,"               \
	"vram_used_bytes,vram_total_bytes,power_watts,power_cap_watts,pcie_speed_gt_s,"            \
	"pcie_width,temperatures.label,temperatures.celsius,clocks.label,clocks.hz,"               \
	"ecc.block,ecc.uncorrectable,ecc.correctable,age_ms"

static struct filter filter;
static int64_t max_age_ms = -1;
static bool show_long;

static void add_indices(struct table *table, const json_t *gpu)
{
	struct buffer text = { 0 };

	buffer_add_json_ranges(&text, json_object_get(gpu, "partitions"));
	if (text.len)
		table_add(table, buffer_text(&text));
	else
		table_add_json(table, json_object_get(gpu, "index"));
	buffer_free(&text);
}

/* Such as "36/289 W", or just the first if the second is unknown. */
static void add_share(struct table *table, const json_t *gpu, const char *part_key,
		      const char *whole_key, double divisor, int decimals, const char *unit)
{
	const json_t *part = json_object_get(gpu, part_key),
		     *whole = json_object_get(gpu, whole_key);

	if (part && whole)
		table_addf(table, "%.*f/%.0f %s", decimals, json_number_value(part) / divisor,
			   json_number_value(whole) / divisor, unit);
	else if (part)
		table_addf(table, "%.*f %s", decimals, json_number_value(part) / divisor, unit);
	else
		table_add(table, NULL);
}

static const json_t *hottest(const json_t *gpu)
{
	const json_t *sensor, *highest = NULL;
	size_t i;

	json_array_foreach(json_object_get(gpu, "temperatures"), i, sensor) {
		const json_t *celsius = json_object_get(sensor, "celsius");

		if (!highest || json_number_value(celsius) > json_number_value(highest))
			highest = celsius;
	}
	return highest;
}

static const json_t *shader_clock(const json_t *gpu)
{
	const json_t *clock;
	size_t i;

	json_array_foreach(json_object_get(gpu, "clocks"), i, clock)
		if (json_is(clock, "label", "sclk"))
			return json_object_get(clock, "hz");
	return NULL;
}

static void add_ecc(struct table *table, const json_t *blocks)
{
	uint64_t uncorrectable = 0, correctable = 0;
	const json_t *block;
	size_t i;

	json_array_foreach(blocks, i, block) {
		uncorrectable += (uint64_t)json_get_int(block, "uncorrectable", 0);
		correctable += (uint64_t)json_get_int(block, "correctable", 0);
	}
	if (blocks)
		table_addf(table, "%ju/%ju", (uintmax_t)uncorrectable, (uintmax_t)correctable);
	else
		table_add(table, NULL);
}

static void add_link(struct table *table, const json_t *gpu)
{
	const json_t *speed = json_object_get(gpu, "pcie_speed_gt_s");
	json_int_t width = json_get_int(gpu, "pcie_width", 0);

	if (speed && width)
		table_addf(table, "%gGT x%lld", json_number_value(speed), width);
	else
		table_add(table, NULL);
}

static const char *unusual_state(const json_t *gpu)
{
	const json_t *responding = json_object_get(gpu, "responding");

	if (json_is_false(responding))
		return "silent";
	return json_is(gpu, "power_state", "suspended") ? "asleep" : NULL;
}

static void print_table(struct cli *cli, const json_t *gpus)
{
	static const char *const headings[] = { "BUSY", "VRAM", "TEMP", "POWER",
						"SCLK", "PCIE", "UE/CE" };
	struct table *table = table_new();
	const json_t *gpu;
	size_t i;

	table_add_column(table, "GPU", COLUMN_NUMBER);
	array_foreach(heading, headings)
		table_add_column(table, *heading, COLUMN_NUMBER | COLUMN_OPTIONAL);
	table_add_column(table, "STATE", COLUMN_OPTIONAL);
	json_array_foreach(gpus, i, gpu) {
		add_indices(table, gpu);
		table_add_amount(table, json_object_get(gpu, "busy_percent"), 1, "%.0f%%");
		add_share(table, gpu, "vram_used_bytes", "vram_total_bytes", GIB, 1, "GiB");
		table_add_amount(table, hottest(gpu), 1, "%.0f C");
		add_share(table, gpu, "power_watts", "power_cap_watts", 1, 0, "W");
		table_add_amount(table, shader_clock(gpu), 1e6, "%.0f MHz");
		add_link(table, gpu);
		add_ecc(table, json_object_get(gpu, "ecc"));
		table_add(table, unusual_state(gpu));
	}
	table_print(table, &cli->out);
}

static void print(struct cli *cli, const json_t *result)
{
	const json_t *gpus = json_object_get(result, "gpus");

	if (!json_array_size(gpus))
		display_note(cli, filter.where ? "no GPU fits the terms" : "the node has no GPU");
	else if (show_long)
		outline_add_list(&cli->out, "GPU", gpus);
	else if (filter.fields)
		filter_print_fields(&filter, gpus, &cli->out);
	else
		print_table(cli, gpus);
}

static int run(struct cli *cli)
{
	struct report report = {
		.method = "status",
		.judge = filter.where ? report_judge_gpus : NULL,
		.display = { print, .columns = CSV_FIELDS },
	};
	struct error err;
	json_t *params;
	int r = filter_to_params(&filter, status_fields, &params, &err);

	if (r < 0)
		return cli_fail(r, &err);
	if (filter.fields)
		report.display.columns = buffer_text(&filter.keys);
	json_put(params, "max_age_ms", max_age_ms < 0 ? NULL : json_integer(max_age_ms));
	return report_run(cli, &report, params);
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
			{ "max-age-ms", "N", "take readings up to this old (default 1000)",
			  .count = &max_age_ms },
			{ 0 },
		},
	.run = run,
};
