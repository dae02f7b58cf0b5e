#include "client/compat/targets.h"

#include "client/common/display.h"
#include "client/common/source.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

static int print_result(struct cli *cli, const json_t *result)
{
	display_gpu_lines(cli, result, "name");
	if (json_get_text(result, "reason"))
		log_error("%s", json_get_text(result, "reason"));
	return (int)json_array_size(json_object_get(result, "gpus"));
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
