#include "client/cli/commands.h"
#include "client/common/csv.h"
#include "client/common/display.h"
#include "client/common/saved.h"
#include "client/common/source.h"
#include "client/common/value.h"
#include "client/common/whole-node.h"
#include "proto/model/compare-ignored.h"
#include "proto/model/compare.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <errno.h>

#define COLUMNS "hostname,kind,field,gpus,value,usual"

static const char *baseline_path;
static json_t *ignore_options;

struct baseline {
	struct inventory *inventory;
	bool failed;
};

static void on_baseline_error(const char *name, const char *cause, void *data)
{
	struct baseline *baseline = data;

	log_error("cannot use the baseline %s: %s", name, cause);
	baseline->failed = true;
}

static bool on_baseline(struct inventory *inventory, bool last, void *data)
{
	struct baseline *baseline = data;
	struct error err;

	if (!last)
		on_baseline_error(baseline_path, "it holds more than one host", baseline);
	else if (inventory_require_known(inventory, &err) < 0 ||
		 whole_node_require_visible(inventory, &err) < 0)
		on_baseline_error(baseline_path, err.message, baseline);
	else
		baseline->inventory = inventory_ref(inventory);
	return last;
}

static void read_baseline(struct baseline *baseline)
{
	const struct saved_handler handler = { on_baseline, on_baseline_error, baseline };
	json_t *paths = json_pack("[o]", json_string_nocheck(baseline_path));

	saved_read(&handler, paths);
	json_decref(paths);
}

/* Unknown values are no differences, so a node that lacks most would seem to be like any other. */
static int on_host(struct cli *cli UNUSED, struct inventory *inventory, void *data)
{
	struct error err;
	int r = inventory_is_pending(inventory)
			? error_set(&err, -ENODATA, "a probe is due; ask it again")
			: whole_node_require_visible(inventory, &err);

	if (r < 0) {
		log_error("cannot compare %s: %s", inventory->hostname, err.message);
		return EXIT_UNKNOWN;
	}
	comparison_add(data, inventory);
	return EXIT_YES;
}

static void add_value(struct buffer *out, const json_t *value)
{
	if (json_is_array(value) && !json_array_size(value))
		buffer_puts(out, "none");
	else
		value_add_plain(out, value);
}

/* Prints @line, and empties it. */
static void print_line(struct cli *cli, struct buffer *line)
{
	text_add_printable(&cli->out, buffer_text(line));
	buffer_putc(&cli->out, '\n');
	line->len = 0;
}

static void print_difference(struct cli *cli, const json_t *difference, struct buffer *line)
{
	const json_t *outlier;
	size_t i;

	buffer_printf(line, "  %s, %s ", json_get_text(difference, "field"),
		      baseline_path ? "in the baseline" : "usually");
	add_value(line, json_object_get(difference, "usual"));
	print_line(cli, line);
	json_array_foreach(json_object_get(difference, "outliers"), i, outlier) {
		const json_t *gpus = json_object_get(outlier, "gpus");

		buffer_puts(line, "    ");
		display_add_hosts(line, outlier);
		if (gpus) {
			buffer_puts(line, json_array_size(gpus) > 1 ? " GPUs " : " GPU ");
			buffer_add_json_ranges(line, gpus);
		}
		buffer_puts(line, ": ");
		add_value(line, json_object_get(outlier, "value"));
		print_line(cli, line);
	}
}

static void print_kind(struct cli *cli, const json_t *kind, const json_t *differences)
{
	const char *name = json_get_text(kind, "kind"),
		   *product = json_get_text(kind, "product_name");
	struct buffer line = { 0 };
	const json_t *difference;
	size_t i, count = 0;

	display_add_hosts(&line, kind);
	buffer_printf(&line, "%s%s%s%s", baseline_path ? " against " : ": ", product ? product : "",
		      product ? ", " : "", name);
	print_line(cli, &line);
	json_array_foreach(differences, i, difference) {
		if (json_is(difference, "kind", name)) {
			print_difference(cli, difference, &line);
			count++;
		}
	}
	buffer_puts(&cli->out, count ? "" : "  no differences\n");
	buffer_free(&line);
}

static void print_rows(struct cli *cli, const json_t *difference)
{
	json_t *outliers = json_object_get(difference, "outliers"), *outlier, *hostname;
	size_t i, j;

	json_array_foreach(outliers, i, outlier) {
		json_t *row = json_copy(outlier);

		json_array_foreach(json_object_get(outlier, "hostnames"), j, hostname) {
			json_object_set(row, "hostname", hostname);
			csv_add_object(&cli->out, row, COLUMNS, difference);
		}
		cli_flush_some(cli);
		json_decref(row);
	}
}

static void print(struct cli *cli, const json_t *result)
{
	const json_t *differences = json_object_get(result, "differences"), *item;
	size_t i;

	if (cli->json) {
		buffer_add_json(&cli->out, result);
		buffer_putc(&cli->out, '\n');
	} else if (cli->csv) {
		csv_add_headings(&cli->out, COLUMNS);
		json_array_foreach(differences, i, item)
			print_rows(cli, item);
	} else {
		json_array_foreach(json_object_get(result, "kinds"), i, item)
			print_kind(cli, item, differences);
	}
}

static int compare(struct cli *cli, const struct inventory *baseline, const json_t *ignored)
{
	struct comparison *comparison = comparison_new(baseline, ignored);
	int code = source_each_inventory(cli, NULL, on_host, comparison);
	json_t *result = comparison_finish(comparison);

	if (json_array_size(json_object_get(result, "kinds")))
		print(cli, result);
	if (json_array_size(json_object_get(result, "differences")))
		code = cli_worse(code, EXIT_NO);
	json_decref(result);
	comparison_free(comparison);
	return code;
}

static int check_options(const struct cli *cli, json_t *ignored, struct error *err)
{
	const json_t *list;
	size_t i;

	if (!cli->from && !baseline_path)
		return error_set(err, -EINVAL,
				 "give --from PATH to compare saved hosts with each other, or "
				 "--baseline FILE to compare this node with a good one");
	json_array_foreach(ignore_options, i, list)
		if (ignored_parse(json_string_value(list), ignored, err) < 0)
			return -EINVAL;
	return 0;
}

static int run(struct cli *cli)
{
	struct baseline baseline = { 0 };
	json_t *ignored = json_array();
	struct error err;
	int code;

	if (check_options(cli, ignored, &err) < 0) {
		json_decref(ignored);
		return cli_fail(-EINVAL, &err);
	}
	if (baseline_path)
		read_baseline(&baseline);
	code = baseline.failed ? EXIT_UNKNOWN : compare(cli, baseline.inventory, ignored);
	inventory_unref(baseline.inventory);
	json_decref(ignored);
	return code;
}

const struct command diff_command = {
	"diff",
	.summary = "Find the nodes that differ from the others, or from a good one",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM,
	.options =
		(const struct option_spec[]){
			{ "baseline", "FILE", "compare with this saved inventory",
			  .text = &baseline_path },
			{ "ignore", "FIELD", "leave this field out; may be repeated",
			  .list = &ignore_options },
			{ 0 },
		},
	.run = run,
};
