#include "client/common/verdicts.h"

#include "client/common/paragraph.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>

int verdicts_judge(const json_t *result)
{
	if (json_is(result, "verdict", "yes"))
		return EXIT_YES;
	return json_is(result, "verdict", "no") ? EXIT_NO : EXIT_UNKNOWN;
}

static bool alike(const json_t *a, const json_t *b)
{
	static const char *const keys[] = { "gpu_target_id", "verdict", "target_id", "reason" };

	array_foreach(key, keys) {
		const json_t *x = json_object_get(a, *key), *y = json_object_get(b, *key);

		if ((x || y) && !json_equal(x, y))
			return false;
	}
	return true;
}

static const char *text_of(const json_t *object, const char *key)
{
	return json_get_text(object, key) ? json_get_text(object, key) : "?";
}

static void print_kind(struct cli *cli, const json_t *gpu, const json_t *indices)
{
	struct buffer line = { 0 };

	buffer_puts(&line, json_array_size(indices) > 1 ? "GPUs " : "GPU ");
	buffer_add_json_ranges(&line, indices);
	buffer_printf(&line, " (%s): %s", text_of(gpu, "gpu_target_id"), text_of(gpu, "verdict"));
	if (json_get_text(gpu, "target_id"))
		buffer_printf(&line, ", with %s", text_of(gpu, "target_id"));
	if (json_object_get(gpu, "score"))
		buffer_printf(&line, " (score %lld)", json_get_int(gpu, "score", 0));
	paragraph_add(&cli->out, "", buffer_text(&line), 2);
	if (json_get_text(gpu, "reason"))
		paragraph_add(&cli->out, "    ", text_of(gpu, "reason"), 4);
	buffer_free(&line);
}

void verdicts_print(struct cli *cli, const json_t *result)
{
	const json_t *gpus = json_object_get(result, "gpus"), *gpu;
	const json_t *runtime = json_object_get(result, "runtime");
	bool *shown = xcalloc(json_array_size(gpus), sizeof(*shown));
	struct error line;
	size_t i;

	json_array_foreach(gpus, i, gpu) {
		json_t *indices = json_array();

		for (size_t n = json_array_size(gpus); !shown[i] && n-- > i;) {
			if (shown[n] || !alike(gpu, json_array_get(gpus, n)))
				continue;
			json_array_insert(indices, 0,
					  json_object_get(json_array_get(gpus, n), "index"));
			shown[n] = true;
		}
		if (json_array_size(indices))
			print_kind(cli, gpu, indices);
		json_decref(indices);
	}
	free(shown);
	if (!json_array_size(gpus) || !runtime)
		return;
	error_format(&line, "Assuming ROCm %s%s and the %s policy.",
		     text_of(runtime, "rocm_release"),
		     json_is(runtime, "source", "node") ? " (the node's runtime)" : "",
		     text_of(runtime, "policy"));
	paragraph_add(&cli->out, "", line.message, 0);
}
