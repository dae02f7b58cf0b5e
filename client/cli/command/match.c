#include "client/cli/commands.h"
#include "client/common/report.h"
#include "client/common/verdicts.h"
#include "proto/rocm/target-list.h"
#include "proto/util/json.h"

#define CSV_COLUMNS "index,visible_index,gpu_target_id,verdict,target_id,score,reason"

static int run(struct cli *cli)
{
	static const struct report report = {
		.method = "match",
		.judge = verdicts_judge,
		.display = { verdicts_print, .columns = CSV_COLUMNS },
		.gives_verdicts = true,
	};
	json_t *params = json_pack("{s[]}", "targets");
	struct buffer targets = { 0 };
	struct error err;
	int r;

	for (char **operand = cli->operands; *operand; operand++)
		json_array_append_new(json_object_get(params, "targets"), json_text(*operand));
	/* A malformed target is a usage error even where there is no daemon to say so. */
	r = target_list_parse(params, &targets, &err);
	buffer_free(&targets);
	if (r == 0)
		return report_run_job(cli, &report, params);
	json_decref(params);
	return cli_fail(r, &err);
}

const struct command match_command = {
	"match",
	"TARGET...",
	"Say whether code for one of the targets will load on each GPU",
	TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM | TAKES_CALLER | TAKES_JOB,
	.run = run,
};
