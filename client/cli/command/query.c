#include "client/cli/commands.h"
#include "client/cli/filter.h"
#include "client/cli/outline.h"
#include "client/common/report.h"
#include "client/common/source.h"
#include "client/common/table.h"
#include "proto/model/inventory.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#define TABLE_FIELDS                                                                               \
	"index,usable,name,product_name,vram_gib,compute_units,pci_address,partition,numa_node"
#define CSV_FIELDS TABLE_FIELDS ",target_id,uuid,render_node,vram_bytes"

static struct filter filter;
static bool show_long, show_agents;

/* gpu_is_hidden() reads these, so they are asked for even if --fields does not name them. */
static const char *const hiding_fields[] = { "unusable_reason", "pci_address" };

static void leave_out_hidden_gpus(json_t *result)
{
	json_t *shown = json_array(), *gpu;
	size_t i;

	json_array_foreach(json_object_get(result, "gpus"), i, gpu) {
		if (gpu_is_hidden(gpu))
			continue;
		gpu = json_copy(gpu);
		array_foreach(key, hiding_fields)
			if (filter.fields && !text_has_word(buffer_text(&filter.keys), ",", *key))
				json_object_del(gpu, *key);
		json_array_append_new(shown, gpu);
	}
	json_put(result, "gpus", shown);
}

static const char *note_on(const json_t *gpu)
{
	if (json_get_bool(gpu, "usable"))
		return NULL;
	return json_is(gpu, "unusable_reason", PROBLEM_PROBE_PENDING) ? "pending" : "unusable";
}

static void print_gpus(struct cli *cli, const json_t *gpus)
{
	struct table *table = table_new();
	const json_t *gpu;
	size_t i;

	table_add_column(table, "GPU", COLUMN_NUMBER);
	table_add_column(table, "NAME", COLUMN_TEXT);
	table_add_column(table, "PRODUCT", COLUMN_SHRINKS);
	table_add_column(table, "VRAM", COLUMN_NUMBER);
	table_add_column(table, "CUS", COLUMN_NUMBER);
	table_add_column(table, "PCI", COLUMN_TEXT);
	table_add_column(table, "PART", COLUMN_NUMBER | COLUMN_OPTIONAL);
	table_add_column(table, "NUMA", COLUMN_NUMBER | COLUMN_OPTIONAL);
	table_add_column(table, "NOTE", COLUMN_OPTIONAL);
	json_array_foreach(gpus, i, gpu) {
		table_add_json(table, json_object_get(gpu, "index"));
		table_add_json(table, json_object_get(gpu, "name"));
		table_add_json(table, json_object_get(gpu, "product_name"));
		table_add_amount(table, json_object_get(gpu, "vram_gib"), 1, "%.0f GiB");
		table_add_json(table, json_object_get(gpu, "compute_units"));
		table_add_json(table, json_object_get(gpu, "pci_address"));
		table_add_json(table, json_object_get(gpu, "partition"));
		table_add_json(table, json_object_get(gpu, "numa_node"));
		table_add(table, note_on(gpu));
	}
	table_print(table, &cli->out);
}

static void add_agents(struct table *table, const json_t *agents)
{
	const json_t *agent;
	size_t i;

	json_array_foreach(agents, i, agent) {
		table_add_json(table, json_object_get(agent, "device_type"));
		table_add_json(table, json_object_get(agent, "hsa_node"));
		table_add_json(table, json_object_get(agent, "compute_units"));
		table_add_json(table, json_object_get(agent, "name"));
		table_add(table, json_is(agent, "name", json_get_text(agent, "product_name"))
					 ? NULL
					 : json_get_text(agent, "product_name"));
	}
}

static void print_agents(struct cli *cli, const json_t *result)
{
	struct table *table = table_new();

	table_add_column(table, "AGENT", COLUMN_TEXT);
	table_add_column(table, "NODE", COLUMN_NUMBER);
	table_add_column(table, "CUS", COLUMN_NUMBER);
	table_add_column(table, "NAME", COLUMN_SHRINKS);
	table_add_column(table, "PRODUCT", COLUMN_SHRINKS | COLUMN_OPTIONAL);
	add_agents(table, json_object_get(result, "cpus"));
	add_agents(table, json_object_get(result, "other_agents"));
	buffer_putc(&cli->out, '\n');
	table_print(table, &cli->out);
}

static void print_long(struct cli *cli, const json_t *result)
{
	outline_add(&cli->out, "Runtime", json_object_get(result, "runtime"));
	outline_add(&cli->out, "Driver", json_object_get(result, "driver"));
	outline_add_list(&cli->out, "CPU", json_object_get(result, "cpus"));
	outline_add_list(&cli->out, "Other agent", json_object_get(result, "other_agents"));
	outline_add_list(&cli->out, "GPU", json_object_get(result, "gpus"));
}

static void print(struct cli *cli, const json_t *result)
{
	const json_t *gpus = json_object_get(result, "gpus"), *problem;
	struct error line;
	size_t i;

	if (show_long) {
		print_long(cli, result);
	} else if (json_array_size(gpus) && filter.fields) {
		filter_print_fields(&filter, gpus, &cli->out);
	} else if (json_array_size(gpus)) {
		print_gpus(cli, gpus);
	}
	if (show_agents && !show_long)
		print_agents(cli, result);
	if (!json_array_size(gpus) && filter.where)
		display_note(cli, "no GPU fits the terms");
	json_array_foreach(json_object_get(result, "problems"), i, problem)
		display_note(cli, "%s", display_format_problem(problem, &line));
}

/* Parsing is most of the time, so text and CSV ask for no more than they show. */
static void choose_fields(const struct cli *cli, json_t *params)
{
	const char *shown = cli->csv ? CSV_FIELDS : TABLE_FIELDS;
	json_t *fields;

	if (filter.fields)
		shown = buffer_text(&filter.keys);
	else if (show_long && !cli->csv)
		return;
	fields = json_pack("[s]", shown);
	array_foreach(key, hiding_fields)
		json_array_append_new(fields, json_string(*key));
	json_put(params, "fields", fields);
}

static int run(struct cli *cli)
{
	struct report report = {
		.method = "query",
		.judge = filter.where ? report_judge_gpus : NULL,
		.trim = leave_out_hidden_gpus,
		.display = { print, .columns = CSV_FIELDS },
		.any_host = true,
	};
	struct error err;
	json_t *params;
	int r;

	if (cli->json && !cli->from && !filter.where && !filter.fields)
		return source_print_inventory(cli);
	r = filter_to_params(&filter, NULL, &params, &err);
	if (r < 0)
		return cli_fail(r, &err);
	if (filter.fields)
		report.display.columns = buffer_text(&filter.keys);
	if (!cli->json)
		choose_fields(cli, params);
	if (show_agents)
		json_put(params, "include", json_pack("[sss]", "problems", "cpus", "other_agents"));
	else if (!cli->json)
		json_put(params, "include", json_string("problems"));
	return report_run(cli, &report, params);
}

const struct command query_command = {
	"query",
	.summary = "List the GPUs",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM,
	.options =
		(const struct option_spec[]){
			WHERE_OPTION(filter),
			FIELDS_OPTION(filter),
			{ "long", NULL, "show every field of every agent", .flag = &show_long },
			{ "agents", NULL, "also list CPUs and other agents, such as NPUs",
			  .flag = &show_agents },
			{ 0 },
		},
	.run = run,
};
