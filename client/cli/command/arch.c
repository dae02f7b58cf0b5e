#include "client/cli/commands.h"
#include "client/cli/report.h"
#include "proto/base/json.h"
#include "proto/base/text.h"

static bool features, unique;

static const char *key(void)
{
	return features ? "target_id" : "name";
}

/* The GPUs to show. The caller owns the array. */
static json_t *shown_gpus(const json_t *result)
{
	json_t *shown = json_array(), *seen = json_object(), *gpu;
	size_t i;

	json_array_foreach(json_object_get(result, "gpus"), i, gpu) {
		const char *name = json_get_text(gpu, key());

		if (name && !(unique && json_object_get(seen, name)))
			json_array_append(shown, gpu);
		if (name && unique)
			json_object_set(seen, name, gpu);
	}
	json_decref(seen);
	return shown;
}

static void print(struct cli *cli, const json_t *result)
{
	json_t *shown = shown_gpus(result), *gpu;
	size_t i;

	json_array_foreach(shown, i, gpu) {
		text_add_printable(&cli->out, json_get_text(gpu, key()));
		buffer_putc(&cli->out, '\n');
	}
	json_decref(shown);
}

static void tabulate(struct table *table, const json_t *result)
{
	json_t *shown = shown_gpus(result);

	report_tabulate(table, shown, "index,visible_index,name,target_id");
	json_decref(shown);
}

static int run(struct cli *cli)
{
	static const struct report report = { "arch", report_judge_gpus, print, tabulate,
					      .any_host = true };

	return report_run_job(cli, &report, NULL);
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
