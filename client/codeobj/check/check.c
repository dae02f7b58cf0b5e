#include "client/codeobj/check/fleet.h"
#include "client/codeobj/check/host.h"
#include "client/codeobj/commands.h"
#include "client/common/groups.h"
#include "client/common/report.h"
#include "client/common/verdicts.h"
#include "proto/rocm/target-list.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

#include <stdlib.h>
#include <unistd.h>

#define CSV_COLUMNS "path,hostname,index,visible_index,gpu_target_id,verdict,target_id,score,reason"

static bool skip_empty;

static const struct option_spec options[] = {
	{ "skip-empty", NULL, "pass over files that have no GPU code", .flag = &skip_empty },
	{ 0 },
};

struct run {
	struct cli *cli;
	struct fleet fleet;
	const char *path;
	size_t files, groups; /* printed so far; the groups are of this file */
	int code;
};

static void print_csv(struct run *run, const struct group *group, const json_t *result)
{
	json_t *gpus = json_object_get(result, "gpus"), *gpu;
	size_t i;

	for (size_t host = 0; host < group->count; host++) {
		struct table table = { 0 };

		json_array_foreach(gpus, i, gpu) {
			json_put(gpu, "path", json_text(run->path));
			json_put(gpu, "hostname", json_text(group->hostnames[host]));
		}
		report_tabulate(&table, gpus, CSV_COLUMNS);
		table_print_csv(&table, false, &run->cli->out);
		cli_flush_some(run->cli);
	}
}

static void print_remarks(struct run *run, const struct group *group, const json_t *result)
{
	static const char *const keys[] = { "error", "reason", "note" };

	array_foreach(key, keys) {
		const char *text = json_get_text(result, *key);

		for (size_t i = 0; text && run->cli->csv && i < group->count; i++)
			log_warning("%s: %s", group->hostnames[i], text);
		if (text && !run->cli->csv)
			paragraph_add(&run->cli->out, "", text, 0);
	}
}

static void on_group(const struct group *group, void *data)
{
	struct run *run = data;
	struct cli *cli = run->cli;
	json_t *result = group_parse(group);

	if (cli->json) {
		buffer_puts(&cli->out, run->groups ? "," : "");
		group_write_json(group, &cli->out);
	} else if (cli->csv) {
		print_csv(run, group, result);
	} else {
		buffer_puts(&cli->out, run->groups ? "\n" : "");
		if (cli->many_hosts)
			group_write_heading(group, &cli->out);
		verdicts_print(cli, result);
	}
	if (!cli->json)
		print_remarks(run, group, result);
	run->groups++;
	run->code = cli_worse(run->code, verdicts_judge(result));
	cli_flush_some(cli);
	json_decref(result);
}

static void judge_model(struct code_file *file, const struct model *model, struct buffer *out)
{
	if (!model->error) {
		judge_host(file, &model->view, out);
		return;
	}
	buffer_add_json_text_member(out, "error", model->error);
	buffer_puts(out, ",\"gpus\":[],\"verdict\":\"unknown\"");
}

/* Leaves @groups empty if the file turns out to be unreadable. */
static void judge_fleet(const struct fleet *fleet, struct code_file *file, struct groups *groups)
{
	const struct model *models = (const struct model *)fleet->models.data;
	size_t count = fleet->models.len / sizeof(*models);
	struct buffer *bodies = xcalloc(count, sizeof(*bodies));

	for (size_t i = 0; i < count && !code_file_failure(file); i++)
		judge_model(file, &models[i], &bodies[i]);
	records_foreach(struct fleet_host, host, fleet->hosts)
		if (!code_file_failure(file))
			groups_add(groups, host->hostname, bodies[host->model].data,
				   bodies[host->model].len);
	for (size_t i = 0; i < count; i++)
		buffer_free(&bodies[i]);
	free(bodies);
}

static void begin_file(struct run *run, const char *problem)
{
	struct cli *cli = run->cli;

	if (cli->json) {
		buffer_puts(&cli->out, run->files ? ",{" : "{");
		buffer_add_json_text_member(&cli->out, "path", run->path);
		buffer_add_json_text_member(&cli->out, "error", problem);
		buffer_puts(&cli->out, ",\"hosts\":[");
	} else if (!cli->csv) {
		add_file_heading(cli, run->path, !run->files);
	}
	run->files++;
	run->groups = 0;
}

static void report_file(struct run *run, struct code_file *file)
{
	struct groups groups = { 0 };
	const char *problem;

	judge_fleet(&run->fleet, file, &groups);
	problem = problem_text(code_file_binary(file), code_file_failure(file));
	begin_file(run, problem);
	groups_finish(&groups, on_group, run);
	buffer_puts(&run->cli->out, run->cli->json ? "]}" : "");
	run->code = cli_worse(run->code, report_problem(run->cli, run->path, problem));
}

static void preload(struct code_file *file, const struct fleet *fleet)
{
	struct buffer gpus = { 0 };

	records_foreach(struct model, model, fleet->models)
		for (size_t i = 0; i < model->view.count; i++)
			target_set_add(&gpus, &model->view.gpus[i].target);
	code_file_preload(file, (struct target *)gpus.data, gpus.len / sizeof(struct target));
	buffer_free(&gpus);
}

static void check_file(struct run *run, const char *path)
{
	const struct binary *binary;
	struct file_input input;
	struct code_file *file;
	struct error err;

	run->path = path;
	if (file_input_open(&input, path, &err) < 0) {
		begin_file(run, err.message);
		buffer_puts(&run->cli->out, run->cli->json ? "]}" : "");
		run->code = cli_worse(run->code, report_problem(run->cli, path, err.message));
		return;
	}
	file = code_file_open_input(&input.input);
	preload(file, &run->fleet);
	close(input.fd);
	binary = code_file_binary(file);
	if (!skip_empty || code_file_failure(file) || binary->object_count || binary->uses_kpack ||
	    *binary->unsupported.message)
		report_file(run, file);
	code_file_close(file);
}

static void check_files(struct run *run)
{
	struct cli *cli = run->cli;

	buffer_puts(&cli->out, cli->json ? "{\"files\":[" : cli->csv ? CSV_COLUMNS "\n" : "");
	for (char **path = cli->operands; *path; path++)
		check_file(run, *path);
	buffer_puts(&cli->out, cli->json ? "]}\n" : "");
	if (!run->files) {
		log_error("none of the files has GPU code");
		run->code = EXIT_UNKNOWN;
	}
}

static int run_check(struct cli *cli)
{
	struct run run = { .cli = cli };

	if (!require_files(cli, "check"))
		return EXIT_USAGE;
	run.code = fleet_load(&run.fleet, cli);
	if (run.code != EXIT_USAGE && run.fleet.hosts.len)
		check_files(&run);
	else
		run.code = cli_worse(run.code, EXIT_UNKNOWN);
	fleet_free(&run.fleet);
	return run.code;
}

const struct command check_command = {
	.name = "check",
	.operands = "FILE...",
	.summary = "Say whether the GPU code in programs and libraries will run on each GPU",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM | TAKES_CALLER | TAKES_JOB,
	.options = options,
	.run = run_check,
};
