#include "client/cli/commands.h"
#include "client/common/report.h"

static bool features, unique;

static const char *key(void)
{
	return features ? "target_id" : "name";
}

static void print(struct cli *cli, const json_t *result)
{
	display_gpu_lines(cli, result, key());
}

static int run(struct cli *cli)
{
	static const struct report report = {
		.method = "arch",
		.judge = report_judge_gpus,
		.display = { print, .columns = "index,visible_index,name,target_id" },
		.any_host = true,
	};

	return report_run_job(cli, &report, unique ? json_pack("{ss}", "unique", key()) : NULL);
}

const struct command arch_command = {
	"arch",
	.summary = "Print the target to compile for, one line for each GPU",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM | TAKES_CALLER | TAKES_JOB,
	.options =
		(const struct option_spec[]){
			{ "features", NULL, "add the sramecc and xnack settings",
			  .flag = &features },
			{ "unique", NULL, "print each target once", .flag = &unique },
			{ 0 },
		},
	.run = run,
};
