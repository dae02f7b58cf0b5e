#include "client/cli/commands.h"
#include "client/common/csv.h"
#include "client/common/report.h"
#include "client/common/table.h"
#include "proto/util/json.h"

/* Up to this many peers get a column each. More fit in 80 columns only as a character each. */
#define SPACED_GPUS_MAX 12
#define KIND_COLUMNS "type,weight,bandwidth_mb_s"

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

static uint64_t index_at(const json_t *gpus, size_t position)
{
	return (uint64_t)json_get_int(json_array_get(gpus, position), "index", 0);
}

/* Of a GPU that a device cgroup hides, the result has only the index. */
static bool is_described(const json_t *gpu)
{
	return json_object_size(gpu) > 1;
}

/* The links of @result, without the rows and columns of the GPUs that are not described. */
static json_t *select_links(const json_t *result)
{
	const json_t *gpus = json_object_get(result, "gpus"), *gpu;
	json_t *matrix = json_array();
	struct buffer kept = { 0 };
	size_t i;

	json_array_foreach(gpus, i, gpu) {
		const char *row = matrix_row(result, i);

		kept.len = 0;
		for (size_t peer = 0; row && row[peer]; peer++)
			if (is_described(json_array_get(gpus, peer)))
				buffer_putc(&kept, row[peer]);
		if (is_described(gpu))
			json_array_append_new(matrix, json_text(buffer_text(&kept)));
	}
	buffer_free(&kept);
	return json_pack("{sO* so}", "kinds", link_kinds(result), "matrix", matrix);
}

static void leave_out_undescribed_gpus(json_t *result)
{
	json_t *shown = json_array(), *left_out = json_array(), *gpu;
	struct buffer reason = { 0 };
	size_t i;

	json_array_foreach(json_object_get(result, "gpus"), i, gpu) {
		if (is_described(gpu))
			json_array_append(shown, gpu);
		else
			json_array_append(left_out, json_object_get(gpu, "index"));
	}
	if (json_array_size(left_out)) {
		buffer_puts(&reason,
			    "left out, since the driver does not describe them here: GPUs ");
		buffer_add_json_ranges(&reason, left_out);
		buffer_puts(&reason, "; 'gpuinfo-cli query' says why");
		json_put(result, "reason", json_string(buffer_text(&reason)));
		json_put(result, "links", select_links(result));
	}
	json_put(result, "gpus", shown);
	json_decref(left_out);
	buffer_free(&reason);
}

/* Hive ids are 64-bit numbers, so each hive shows as its first GPU. */
static void add_hive(struct table *table, const json_t *gpus, const json_t *gpu)
{
	const char *hive = json_get_text(gpu, "xgmi_hive");
	size_t first = 0;

	while (hive && !json_is(json_array_get(gpus, first), "xgmi_hive", hive))
		first++;
	if (hive)
		table_add_uint(table, index_at(gpus, first));
	else
		table_add(table, NULL);
}

static void add_columns(struct table *table, const json_t *gpus)
{
	size_t count = json_array_size(gpus);
	struct buffer heading = { 0 };

	table_add_column(table, "GPU", COLUMN_NUMBER);
	for (size_t i = 0; i < count; i++) {
		uint64_t index = index_at(gpus, i);

		buffer_add_uint(&heading, count > SPACED_GPUS_MAX ? index % 10 : index);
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
		if (!json_object_get(result, "reason"))
			display_note(cli, "the node has no GPU");
		return;
	}
	table = table_new();
	add_columns(table, gpus);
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

/* There is a row for each pair of GPUs, so the cells of each kind of link are made only once. */
static void print_csv(struct cli *cli, const json_t *result, const char *hostname)
{
	const json_t *gpus = json_object_get(result, "gpus"), *kind;
	struct buffer cells_by_symbol[UCHAR_MAX + 1] = { 0 };
	const char *row;
	size_t i;

	json_array_foreach(link_kinds(result), i, kind) {
		const char *symbol = json_get_text(kind, "symbol");

		if (symbol && !cells_by_symbol[(unsigned char)*symbol].len)
			csv_add_object(&cells_by_symbol[(unsigned char)*symbol], kind, KIND_COLUMNS,
				       NULL);
	}
	for (size_t from = 0; (row = matrix_row(result, from)); from++) {
		for (size_t to = 0; row[to]; to++) {
			const struct buffer *cells = &cells_by_symbol[(unsigned char)row[to]];

			if (!cells->len)
				continue;
			if (hostname)
				csv_add(&cli->out, hostname);
			csv_add_uint(&cli->out, index_at(gpus, from));
			csv_add_uint(&cli->out, index_at(gpus, to));
			buffer_add(&cli->out, cells->data, cells->len);
		}
		cli_flush_some(cli);
	}
	array_foreach(cells, cells_by_symbol)
		buffer_free(cells);
}

static int run(struct cli *cli)
{
	static const struct report report = {
		.method = "topology",
		.trim = leave_out_undescribed_gpus,
		.display = { print, .columns = "from,to," KIND_COLUMNS, .print_csv = print_csv },
	};

	return report_run(cli, &report, NULL);
}

const struct command topology_command = {
	"topology",
	.summary = "Show how the GPUs are linked",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM,
	.run = run,
};
