#include "client/cli/commands.h"
#include "client/cli/filter.h"
#include "client/cli/gpu-list.h"
#include "client/common/report.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdlib.h>

#define CSV_COLUMNS                                                                                \
	"index,visible_index,name,pci_address,partition,render_node,numa_node,local_cpus"

static struct filter filter;
static int64_t count;
static json_t *excluded;
static bool only_free;

static void print(struct cli *cli, const json_t *result)
{
	static const char *const later_masks[] = { "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES" };
	const char *mask = json_get_text(result, "rocr_visible_devices");

	if (!mask)
		return;
	text_add_printable(&cli->out, mask);
	buffer_putc(&cli->out, '\n');
	array_foreach(name, later_masks)
		if (getenv(*name) && !cli->from && !cli->ignore_env)
			display_note(cli,
				     "unset %s for the job, or it will filter these GPUs again",
				     *name);
}

static int run(struct cli *cli)
{
	static const struct report report = {
		.method = "pick",
		.judge = report_judge_gpus,
		.display = { print, .columns = CSV_COLUMNS },
		.any_host = true,
	};
	json_t *params = NULL, *exclude = NULL;
	struct error err;
	int r = count ? filter_to_params(&filter, status_fields, &params, &err)
		      : error_set(&err, -EINVAL, "give --count N, with N from 1 up");

	if (r == 0)
		r = gpu_list_parse("exclude", excluded, false, &exclude, &err);
	if (r < 0) {
		json_decref(params);
		return cli_fail(r, &err);
	}
	json_put(params, "count", json_integer(count));
	json_put(params, "exclude", exclude);
	json_put(params, "free", only_free ? json_true() : NULL);
	return report_run_job(cli, &report, params);
}

const struct command pick_command = {
	"pick",
	.summary = "Choose well-connected GPUs, as a value for ROCR_VISIBLE_DEVICES",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON | TAKES_FROM | TAKES_CALLER | TAKES_JOB,
	.options =
		(const struct option_spec[]){
			{ "count", "N", "how many", .count = &count },
			WHERE_OPTION(filter),
			{ "free", NULL, "only GPUs that no process is using", .flag = &only_free },
			{ "exclude", "INDICES", "not these GPUs, such as 0,4-7",
			  .list = &excluded },
			{ 0 },
		},
	.run = run,
};
