#include "client/compat/targets.h"

#include "client/common/source.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

static int print_result(struct cli *cli, const json_t *result)
{
	const json_t *gpus = json_object_get(result, "gpus"), *gpu;
	size_t i;

	json_array_foreach(gpus, i, gpu) {
		if (json_get_text(gpu, "name"))
			text_add_printable(&cli->out, json_get_text(gpu, "name"));
		buffer_putc(&cli->out, '\n');
	}
	if (json_get_text(result, "reason"))
		log_error("%s", json_get_text(result, "reason"));
	return (int)json_array_size(gpus);
}

int targets_print(struct cli *cli)
{
	json_t *params = NULL, *result = NULL;
	struct error err;
	int r = source_job_params(cli, &params, &err);

	if (r == 0)
		r = source_call(cli, "arch", params, &result, &err);
	if (r == 0)
		r = print_result(cli, result);
	else
		log_error("%s", err.message);
	json_decref(result);
	json_decref(params);
	return r;
}
