#include "client/cli/commands.h"
#include "client/cli/gpu-list.h"
#include "client/cli/when.h"
#include "client/common/report.h"
#include "client/common/table.h"
#include "client/common/value.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <unistd.h>

#define CSV_COLUMNS                                                                                \
	"kind,id,uid,user,started,ended,index,pci_address,seconds,mean_busy_percent,"              \
	"peak_busy_percent,peak_vram_bytes,energy_joules,throttled_seconds,idle_seconds,shared,"   \
	"problems"
#define JOULES_PER_WATT_HOUR 3600

static const char *since;
static json_t *gpu_option;
static int64_t limit = -1;

static int judge_found(const json_t *result)
{
	return json_array_size(json_object_get(result, "jobs")) ? EXIT_YES : EXIT_NO;
}

static json_t *rows(const json_t *result)
{
	return display_rows_by_gpu(json_object_get(result, "jobs"));
}

/* Such as "slurm 42 (alice): START to END". */
static void print_heading(struct cli *cli, const json_t *job)
{
	const json_t *user = json_object_get(job, "user");
	struct buffer line = { 0 };

	value_add_plain(&line, json_object_get(job, "kind"));
	buffer_putc(&line, ' ');
	value_add_plain(&line, json_object_get(job, "id"));
	if (user) {
		buffer_puts(&line, " (");
		value_add_plain(&line, user);
		buffer_putc(&line, ')');
	}
	buffer_puts(&line, json_object_get(job, "ended") ? ": " : ": running since ");
	when_add_member(&line, job, "started");
	if (json_object_get(job, "ended")) {
		buffer_puts(&line, " to ");
		when_add_member(&line, job, "ended");
	}
	text_add_printable(&cli->out, buffer_text(&line));
	buffer_putc(&cli->out, '\n');
	buffer_free(&line);
}

static void add_duration(struct table *table, const json_t *number)
{
	double exact = json_number_value(number);
	long long seconds = (long long)(exact + 0.5);

	if (json_is_number(number))
		table_addf(table, "%lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60,
			   seconds % 60);
	else
		table_add(table, NULL);
}

static void add_notes(struct table *table, const json_t *gpu)
{
	const json_t *problems = json_object_get(gpu, "problems");
	struct buffer notes = { 0 };

	value_add_plain(&notes, problems);
	if (json_get_bool(gpu, "shared")) {
		buffer_separate(&notes, ",");
		buffer_puts(&notes, "shared");
	}
	table_add(table, buffer_text(&notes));
	buffer_free(&notes);
}

static void print_gpus(struct cli *cli, const json_t *gpus)
{
	static const char *const headings[] = { "GPU",	     "TIME",   "BUSY",	    "PEAK",
						"PEAK VRAM", "ENERGY", "THROTTLED", "IDLE" };
	struct table *table = table_new();
	const json_t *gpu;
	size_t i;

	array_foreach(heading, headings)
		table_add_column(table, *heading, COLUMN_NUMBER | COLUMN_OPTIONAL);
	table_add_column(table, "NOTE", COLUMN_OPTIONAL);
	json_array_foreach(gpus, i, gpu) {
		table_add_json(table, json_object_get(gpu, "index"));
		add_duration(table, json_object_get(gpu, "seconds"));
		table_add_amount(table, json_object_get(gpu, "mean_busy_percent"), 1, "%.0f%%");
		table_add_amount(table, json_object_get(gpu, "peak_busy_percent"), 1, "%.0f%%");
		table_add_bytes(table, json_object_get(gpu, "peak_vram_bytes"));
		table_add_amount(table, json_object_get(gpu, "energy_joules"), JOULES_PER_WATT_HOUR,
				 "%.1f Wh");
		add_duration(table, json_object_get(gpu, "throttled_seconds"));
		add_duration(table, json_object_get(gpu, "idle_seconds"));
		add_notes(table, gpu);
	}
	table_print(table, &cli->out);
}

static void print(struct cli *cli, const json_t *result)
{
	const json_t *jobs = json_object_get(result, "jobs"), *job;
	size_t i;

	json_array_foreach(jobs, i, job) {
		buffer_puts(&cli->out, i ? "\n" : "");
		print_heading(cli, job);
		print_gpus(cli, json_object_get(job, "gpus"));
	}
	if (!json_array_size(jobs) && (*cli->operands || isatty(STDOUT_FILENO)))
		display_note(cli, "no such job is on record as having used %s GPU",
			     gpu_option ? "that" : "a");
	if (json_get_bool(result, "restricted") &&
	    (!json_array_size(jobs) || isatty(STDOUT_FILENO)))
		display_note(cli, "other users' jobs are hidden from you");
	if (json_get_bool(result, "truncated") && limit < 0)
		display_note(cli,
			     "older jobs are left out; raise --limit, or give an id or --since");
}

static int run(struct cli *cli)
{
	const char *id = *cli->operands;
	const struct report report = {
		.method = "jobs",
		.judge = id ? judge_found : NULL,
		.display = { print, .columns = CSV_COLUMNS, .rows = rows },
	};
	json_t *params = json_pack("{so*}", "id", id ? json_text(id) : NULL);
	struct error err;
	int r = when_put_since(params, since, &err);

	json_put(params, "limit", limit < 0 ? NULL : json_integer(limit));
	if (r == 0)
		r = gpu_list_put_one(params, gpu_option, true, &err);
	if (r == 0)
		return report_run(cli, &report, params);
	json_decref(params);
	return cli_fail(r, &err);
}

const struct command jobs_command = {
	"jobs",
	"[ID]",
	"Show how running and finished jobs used their GPUs",
	TAKES_JSON | TAKES_CSV | TAKES_DAEMON,
	.options =
		(const struct option_spec[]){
			{ "since", "TIME", "only those that ran since, say, 12h ago",
			  .text = &since },
			{ "gpu", "GPU", "only their use of this index or PCI address",
			  .list = &gpu_option },
			{ "limit", "N", "only the latest N (default 1000)", .count = &limit },
			{ 0 },
		},
	.run = run,
	.one_operand = true,
};
