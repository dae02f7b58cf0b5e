#include "client/cli/commands.h"
#include "client/common/filter.h"
#include "client/common/report.h"
#include "proto/util/json.h"
#include "proto/util/text.h"
#include "proto/wire/protocol.h"

#define CSV_COLUMNS                                                                                \
	"index,visible_index,name,pci_address,partition,render_node,numa_node,local_cpus"

static struct filter filter;
static int64_t count;
static json_t *excluded;

/* Takes "0,1", "0 1" and "0-3". */
static int parse_indices(const char *text, bool seen[GPUS_MAX], struct error *err)
{
	const char *word;
	size_t len;

	while ((word = text_next_word(&text, TEXT_LIST_SEPARATORS, &len))) {
		char *end;
		unsigned long first = strtoul(word, &end, 10), last = first;

		if (end > word && *end == '-' && strspn(end + 1, "0123456789"))
			last = strtoul(end + 1, &end, 10);
		if (end != word + len || first > last || last >= GPUS_MAX)
			return error_set(err, -EINVAL,
					 "--exclude takes GPU indices, such as 0,4-7, not '%.*s'",
					 (int)len, word);
		while (first <= last)
			seen[first++] = true;
	}
	return 0;
}

static int add_excluded(json_t *params, struct error *err)
{
	bool seen[GPUS_MAX] = { 0 };
	json_t *indices, *item;
	size_t i;

	json_array_foreach(excluded, i, item)
		if (parse_indices(json_string_value(item), seen, err) < 0)
			return -EINVAL;
	indices = json_array();
	for (i = 0; i < GPUS_MAX; i++)
		if (seen[i])
			json_array_append_new(indices, json_integer((json_int_t)i));
	json_put(params, "exclude", indices);
	return 0;
}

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
	json_t *params = NULL;
	struct error err;
	int r = count ? filter_to_params(&filter, NULL, &params, &err)
		      : error_set(&err, -EINVAL, "give --count N, with N from 1 up");

	if (r == 0)
		r = add_excluded(params, &err);
	if (r < 0) {
		json_decref(params);
		return cli_fail(r, &err);
	}
	json_put(params, "count", json_integer(count));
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
			{ "exclude", "INDICES", "GPUs that are in use, such as 0,4-7",
			  .list = &excluded },
			{ 0 },
		},
	.run = run,
};
