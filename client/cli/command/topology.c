#include "client/cli/commands.h"
#include "client/common/report.h"
#include "client/common/table.h"
#include "proto/util/json.h"

/* Up to this many GPUs, each peer gets a column. More fit in 80 columns only as one character each.
 */
#define SPACED_GPUS_MAX 12

static const char *matrix_row(const json_t *result, size_t index)
{
	const json_t *matrix = json_object_get(json_object_get(result, "links"), "matrix");
	const char *row = json_string_value(json_array_get(matrix, index));

	return row && strlen(row) == json_array_size(json_object_get(result, "gpus")) ? row : NULL;
}

static const json_t *link_kinds(const json_t *result)
{
	return json_object_get(json_object_get(result, "links"), "kinds");
}

/* Hive ids are 64-bit numbers, so each hive shows as its first GPU. */
static void add_hive(struct table *table, const json_t *gpus, const json_t *gpu)
{
	const char *hive = json_get_text(gpu, "xgmi_hive");
	size_t first = 0;

	while (hive && !json_is(json_array_get(gpus, first), "xgmi_hive", hive))
		first++;
	if (hive)
		table_add_uint(table, first);
	else
		table_add(table, NULL);
}

static void add_columns(struct table *table, size_t count)
{
	struct buffer heading = { 0 };

	table_add_column(table, "GPU", COLUMN_NUMBER);
	for (size_t i = 0; i < count; i++) {
		buffer_add_uint(&heading, count > SPACED_GPUS_MAX ? i % 10 : i);
		if (count <= SPACED_GPUS_MAX || i == count - 1) {
			table_add_column(table, buffer_text(&heading), COLUMN_NUMBER);
			heading.len = 0;
		}
	}
	table_add_column(table, "NUMA", COLUMN_NUMBER | COLUMN_OPTIONAL);
	table_add_column(table, "HIVE", COLUMN_NUMBER | COLUMN_OPTIONAL);
	if (count <= SPACED_GPUS_MAX)
		table_add_column(table, "CPUS", COLUMN_OPTIONAL);
	buffer_free(&heading);
}

static void print_legend(struct cli *cli, const json_t *kinds)
{
	struct table *table = table_new();
	const json_t *kind;
	size_t i;

	table_add_column(table, "LINK", COLUMN_NUMBER);
	table_add_column(table, "TYPE", COLUMN_TEXT);
	table_add_column(table, "WEIGHT", COLUMN_NUMBER);
	table_add_column(table, "BANDWIDTH", COLUMN_NUMBER | COLUMN_OPTIONAL);
	json_array_foreach(kinds, i, kind) {
		table_add_json(table, json_object_get(kind, "symbol"));
		table_add_json(table, json_object_get(kind, "type"));
		table_add_json(table, json_object_get(kind, "weight"));
		table_add_amount(table, json_object_get(kind, "bandwidth_mb_s"), 1e3, "%g GB/s");
	}
	buffer_putc(&cli->out, '\n');
	table_print(table, &cli->out);
}

static void print(struct cli *cli, const json_t *result)
{
	const json_t *gpus = json_object_get(result, "gpus"), *gpu;
	size_t count = json_array_size(gpus), i;
	struct table *table;

	if (!count) {
		display_note(cli, "the node has no GPU");
		return;
	}
	table = table_new();
	add_columns(table, count);
	json_array_foreach(gpus, i, gpu) {
		const char *row = matrix_row(result, i);

		table_add_json(table, json_object_get(gpu, "index"));
		for (size_t peer = 0; count <= SPACED_GPUS_MAX && peer < count; peer++)
			table_addf(table, "%c", row ? row[peer] : '?');
		if (count > SPACED_GPUS_MAX)
			table_add(table, row);
		table_add_json(table, json_object_get(gpu, "numa_node"));
		add_hive(table, gpus, gpu);
		if (count <= SPACED_GPUS_MAX)
			table_add_json(table, json_object_get(gpu, "local_cpus"));
	}
	table_print(table, &cli->out);
	if (json_array_size(link_kinds(result)))
		print_legend(cli, link_kinds(result));
}

static json_t *list_links(const json_t *result)
{
	json_t *by_symbol[256] = { 0 }, *links = json_array(), *kind;
	const char *row;
	size_t i;

	json_array_foreach(link_kinds(result), i, kind)
		if (json_get_text(kind, "symbol"))
			by_symbol[(unsigned char)*json_get_text(kind, "symbol")] = kind;
	for (int from = 0; (row = matrix_row(result, (size_t)from)); from++)
		for (int to = 0; row[to]; to++) {
			json_t *link = json_copy(by_symbol[(unsigned char)row[to]]);

			if (!link)
				continue;
			json_put(link, "from", json_integer(from));
			json_put(link, "to", json_integer(to));
			json_array_append_new(links, link);
		}
	return links;
}

static int run(struct cli *cli)
{
	static const struct report report = {
		.method = "topology",
		.display = { print, .columns = "from,to,type,weight,bandwidth_mb_s",
			     .rows = list_links },
	};

	return report_run(cli, &report, NULL);
}

const struct command topology_command = {
	"topology",
	.summary = "Show how the GPUs are linked",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM,
	.run = run,
};
