#include "client/cli/commands.h"
#include "client/cli/nagios.h"
#include "client/common/report.h"
#include "proto/util/json.h"

#include <unistd.h>

static int64_t expect;
static bool nagios;

static int judge(const json_t *result)
{
	if (!json_object_get(result, "healthy"))
		return EXIT_UNKNOWN;
	return json_get_bool(result, "healthy") ? EXIT_YES : EXIT_NO;
}

static void print(struct cli *cli, const json_t *result)
{
	display_problems(cli, "", json_object_get(result, "problems"));
	/* Scripts get only a line for each problem, but people are told that all is well. */
	if (judge(result) == EXIT_YES && (cli->many_hosts || isatty(STDOUT_FILENO)))
		buffer_printf(&cli->out, "healthy; usable physical GPUs: %lld\n",
			      json_get_int(result, "usable_physical_gpus", 0));
}

static int run(struct cli *cli)
{
	static const struct report report = {
		.method = "health",
		.judge = judge,
		.display = { print, .columns = PROBLEM_COLUMNS, .list = "problems" },
	};
	json_t *params = expect ? json_pack("{sI}", "expect", (json_int_t)expect) : NULL;
	int code;

	if (!nagios)
		return report_run(cli, &report, params);
	code = nagios_report_health(cli, params, expect);
	json_decref(params);
	return code;
}

const struct command health_command = {
	"health",
	.summary = "Say whether the node is fit for jobs, with a line for each problem",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM,
	.options =
		(const struct option_spec[]){
			{ "expect", "N", "fewer usable physical GPUs is an error",
			  .count = &expect },
			{ "nagios", NULL, "print one status line, and exit as a plugin does",
			  .flag = &nagios },
			{ 0 },
		},
	.run = run,
};
