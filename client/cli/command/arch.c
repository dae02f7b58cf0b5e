#include "client/cli/commands.h"
#include "client/common/report.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

static bool features, unique;

static const char *key(void)
{
	return features ? "target_id" : "name";
}

static void print(struct cli *cli, const json_t *result)
{
	const json_t *gpu;
	size_t i;

	json_array_foreach(json_object_get(result, "gpus"), i, gpu) {
		if (json_get_text(gpu, key()))
			text_add_printable(&cli->out, json_get_text(gpu, key()));
		buffer_putc(&cli->out, '\n');
	}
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
