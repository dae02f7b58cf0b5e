#include "client/cli/commands.h"
#include "client/cli/gpu-list.h"
#include "client/common/report.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>

static json_t *gpu;

static void print(struct cli *cli, const json_t *result)
{
	const json_t *cleared = json_object_get(result, "cleared");

	display_problems(cli, "cleared ", cleared);
	if (!json_array_size(cleared))
		display_note(cli, "there was nothing to clear; see 'gpuinfo-cli health'");
}

/* Returns NULL if there are no operands. */
static json_t *list_codes(char **operands)
{
	json_t *codes = *operands ? json_array() : NULL;
	const char *word;
	size_t len;

	for (; *operands; operands++) {
		for (char *c = *operands; *c; c++)
			*c = (char)tolower((unsigned char)*c);
		for (const char *cursor = *operands;
		     (word = text_next_word(&cursor, TEXT_LIST_SEPARATORS, &len));)
			json_array_append_new(codes, json_textn(word, len));
	}
	return codes;
}

static int run(struct cli *cli)
{
	static const struct report report = {
		.method = "clear",
		.display = { print, .columns = PROBLEM_COLUMNS, .list = "cleared" },
	};
	json_t *gpus = NULL, *codes = list_codes(cli->operands), *params;
	struct error err;
	int r = gpu_list_parse("gpu", gpu, true, &gpus, &err);

	/* A script's empty variable must not clear everything. */
	if ((gpus && !json_array_size(gpus)) || (codes && !json_array_size(codes)))
		r = error_set(&err, -EINVAL, "an argument is empty; leave it out to clear all");
	params = json_pack("{so* so*}", "gpus", gpus, "codes", codes);
	if (r == 0)
		return report_run(cli, &report, params);
	json_decref(params);
	return cli_fail(r, &err);
}

const struct command clear_command = {
	"clear",
	"[CODE]...",
	"Accept damage, such as ECC errors, so that it counts no more",
	TAKES_JSON | TAKES_CSV | TAKES_DAEMON,
	.options =
		(const struct option_spec[]){
			{ "gpu", "GPUS", "only that of these indices or PCI addresses",
			  .list = &gpu },
			{ 0 },
		},
	.run = run,
};
