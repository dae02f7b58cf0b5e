#include "client/cli/commands.h"
#include "client/cli/gpu-list.h"
#include "client/common/process-columns.h"
#include "client/common/report.h"
#include "proto/util/json.h"

#include <errno.h>
#include <unistd.h>

#define CSV_COLUMNS "index,pid,uid,user,name,job.kind,job.id,vram_bytes,cu_occupancy,ended"

static json_t *gpu;
static const char *job;

/* A process whose owner is hidden may be the job's. */
static int judge_job(const json_t *result)
{
	if (json_array_size(json_object_get(result, "processes")))
		return EXIT_YES;
	return json_get_int(result, "hidden", 0) ? EXIT_UNKNOWN : EXIT_NO;
}

static json_t *rows(const json_t *result)
{
	return display_rows_by_gpu(json_object_get(result, "processes"));
}

static void print(struct cli *cli, const json_t *result)
{
	json_int_t hidden = json_get_int(result, "hidden", 0);
	json_t *uses = rows(result);

	if (json_array_size(uses))
		columns_print(&cli->out, process_columns, PROCESS_COLUMN_COUNT, uses);
	else if (isatty(STDOUT_FILENO))
		display_note(cli, "no %sprocess is using a GPU", job || gpu ? "such " : "");
	if (hidden)
		display_note(cli, PROCESSES_HIDDEN_FORMAT, hidden);
	json_decref(uses);
}

static int run(struct cli *cli)
{
	const struct report report = {
		.method = "processes",
		.judge = job ? judge_job : NULL,
		.display = { print, .columns = CSV_COLUMNS, .rows = rows },
	};
	json_t *params = json_pack("{so*}", "job", job ? json_text(job) : NULL);
	struct error err;
	int r = gpu_list_put_one(params, gpu, true, &err);

	/* An epilog's empty variable must not be taken for a job that left nothing behind. */
	if (job && !*job)
		r = error_set(&err, -EINVAL, "--job needs a job's id");
	if (r == 0)
		return report_run(cli, &report, params);
	json_decref(params);
	return cli_fail(r, &err);
}

const struct command ps_command = {
	"ps",
	.summary = "List the processes on the GPUs, with their users and jobs",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON,
	.options =
		(const struct option_spec[]){
			{ "gpu", "GPU", "only those on this index or PCI address", .list = &gpu },
			{ "job", "ID", "only this job's; exit with 1 if it has none",
			  .text = &job },
			{ 0 },
		},
	.run = run,
};
