/* The command: reads each path, judges it for the fleet, and prints the result. */
#include "client/codeobj/check/fleet.h"
#include "client/codeobj/commands.h"
#include "client/common/csv.h"
#include "client/common/display.h"
#include "client/common/paragraph.h"
#include "client/common/value.h"
#include "client/common/verdicts.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

#define CSV_COLUMNS "path,hostname,index,visible_index,gpu_target_id,verdict,target_id,score,reason"

static bool skip_empty, list_parts;

static const struct option_spec options[] = {
	{ "long", NULL, "list every part, with its own verdict", .flag = &list_parts },
	{ "skip-empty", NULL, "pass over paths that have no GPU code", .flag = &skip_empty },
	{ 0 },
};

struct check {
	struct cli *cli;
	struct fleet *fleet;
	struct catalog *catalog;
	size_t printed; /* how many paths */
};

/* All that is found out about one path. */
struct path_result {
	const char *path;
	const char *problem;
	struct host_groups *hosts;
	json_t *parts; /* NULL unless they are to be printed */
	int code;
};

static const char *verdict_of(int code)
{
	return verdict_name(code == EXIT_YES  ? VERDICT_YES
			    : code == EXIT_NO ? VERDICT_NO
					      : VERDICT_UNKNOWN);
}

static void judge(const struct check *check, const struct program *program,
		  struct path_result *result)
{
	struct part_report *report =
		list_parts || check->cli->json ? part_report_new(program) : NULL;

	result->problem = program_problem(program);
	result->code = result->problem ? EXIT_UNKNOWN : EXIT_YES;
	if (!program_is_damaged(program))
		result->code = cli_worse(result->code,
					 fleet_judge(check->fleet, program, report, result->hosts));
	result->parts = report ? part_report_finish(report) : NULL;
}

static void print_hosts(struct cli *cli, const struct path_result *result)
{
	json_t *constants = json_pack("{so}", "path", json_text(result->path));
	const struct display display = { .print = verdicts_print,
					 .columns = CSV_COLUMNS,
					 .constants = constants };

	display_groups(cli, &display, result->hosts);
	json_decref(constants);
}

/* The answers of thousands of hosts are written one by one, so the object is made in pieces. */
static void print_json(struct cli *cli, const struct path_result *result, bool first)
{
	buffer_puts(&cli->out, first ? "{" : ",{");
	buffer_add_json_text_member(&cli->out, "path", result->path);
	buffer_add_json_text_member(&cli->out, "verdict", verdict_of(result->code));
	buffer_add_json_text_member(&cli->out, "error", result->problem);
	buffer_add_json_member(&cli->out, "parts", result->parts);
	buffer_add_json_key(&cli->out, "hosts");
	print_hosts(cli, result);
	buffer_putc(&cli->out, '}');
}

static void print_result(struct check *check, const struct path_result *result)
{
	struct cli *cli = check->cli;
	bool first = !check->printed++;

	if (cli->json) {
		print_json(cli, result, first);
	} else if (cli->csv) {
		print_hosts(cli, result);
	} else {
		add_file_heading(cli, result->path, first);
		print_hosts(cli, result);
		part_report_print(result->parts, &cli->out);
	}
	report_problem(cli, result->path, result->problem);
}

static int check_path(struct check *check, const char *path)
{
	const struct program_options how = { check->cli->ignore_env, check->cli->from != NULL };
	struct path_result result = { .path = path, .hosts = host_groups_new() };
	struct progress *progress = progress_start();
	struct program *program;
	bool skipped;

	catalog_report_to(check->catalog, progress);
	program = program_open(check->catalog, path, &how);
	skipped = skip_empty && program_is_empty(program);
	if (!skipped)
		judge(check, program, &result);
	catalog_report_to(check->catalog, NULL);
	progress_stop(progress);
	if (!skipped)
		print_result(check, &result);
	json_decref(result.parts);
	host_groups_free(result.hosts);
	program_free(program);
	return result.code;
}

/* Gives the one list of targets with which a build would serve every saved host. */
static void print_cluster_targets(const struct check *check)
{
	struct cli *cli = check->cli;
	json_t *processors = fleet_processors(check->fleet);
	struct buffer line = { 0 };

	if (cli->json) {
		buffer_add_json_member(&cli->out, "cluster_targets", processors);
	} else if (!cli->csv && cli->many_hosts && json_array_size(processors)) {
		buffer_puts(&line, "One build for all these hosts: --offload-arch=");
		value_add_plain(&line, processors);
		buffer_putc(&cli->out, '\n');
		paragraph_add(&cli->out, "", buffer_text(&line), 2);
	}
	buffer_free(&line);
	json_decref(processors);
}

static int check_paths(struct check *check, int code)
{
	struct cli *cli = check->cli;

	if (cli->csv)
		csv_add_headings(&cli->out, CSV_COLUMNS);
	buffer_puts(&cli->out, cli->json ? "{\"files\":[" : "");
	for (char **path = cli->operands; *path; path++)
		code = cli_worse(code, check_path(check, *path));
	buffer_puts(&cli->out, cli->json ? "]" : "");
	if (!check->printed) {
		log_error("none of the files has GPU code");
		code = cli_worse(code, EXIT_UNKNOWN);
	}
	if (cli->from)
		print_cluster_targets(check);
	if (cli->json) {
		buffer_add_json_text_member(&cli->out, "verdict", verdict_of(code));
		buffer_puts(&cli->out, "}\n");
	}
	return code;
}

static int run_check(struct cli *cli)
{
	struct check check = { .cli = cli };
	int code;

	if (!require_files(cli, "check"))
		return EXIT_USAGE;
	code = fleet_load(cli, &check.fleet);
	if (code != EXIT_USAGE && fleet_host_count(check.fleet)) {
		check.catalog = catalog_new(fleet_targets(check.fleet));
		code = check_paths(&check, code);
		catalog_free(check.catalog);
	} else {
		code = cli_worse(code, EXIT_UNKNOWN);
	}
	fleet_free(check.fleet);
	return code;
}

const struct command check_command = {
	.name = "check",
	.operands = "PATH...",
	.summary = "Say whether a program, library, folder or wheel will run on each GPU",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM | TAKES_CALLER | TAKES_JOB,
	.options = options,
	.run = run_check,
};
