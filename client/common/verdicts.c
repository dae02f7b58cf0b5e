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
	static const char *const keys[] = { "gpu_target_id", "verdict", "target_id", "reason",
					    "notes" };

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

static void print_lines(struct cli *cli, const char *lead, const json_t *lines)
{
	const json_t *line;
	size_t i;

	json_array_foreach(lines, i, line)
		paragraph_add(&cli->out, lead, json_string_value(line), 6);
}

/* The reason of a program with several parts is its causes and its cure in one sentence. */
static void print_details(struct cli *cli, const json_t *gpu)
{
	const json_t *causes = json_object_get(gpu, "causes");

	print_lines(cli, "    ", causes);
	if (causes && json_get_text(gpu, "cure"))
		paragraph_add(&cli->out, "    Cure: ", text_of(gpu, "cure"), 6);
	if (!causes && json_get_text(gpu, "reason"))
		paragraph_add(&cli->out, "    ", text_of(gpu, "reason"), 4);
	print_lines(cli, "    Note: ", json_object_get(gpu, "notes"));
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
	print_details(cli, gpu);
	buffer_free(&line);
}

static void print_gpus(struct cli *cli, const json_t *gpus)
{
	const json_t *gpu;
	bool *shown = xcalloc(json_array_size(gpus), sizeof(*shown));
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
}

static void add_rocm(struct buffer *line, const json_t *runtime)
{
	const char *release = json_get_text(runtime, "rocm_release");

	buffer_printf(line, "ROCm %s", release ? release : "of an unknown release");
	if (json_is(runtime, "source", "node"))
		buffer_puts(line, " (the node's runtime)");
	if (json_get_text(runtime, "path"))
		buffer_printf(line, " (its own, in %s)", text_of(runtime, "path"));
}

static void print_runtime(struct cli *cli, const json_t *result)
{
	const json_t *runtime = json_object_get(result, "runtime"), *other;
	struct buffer line = { 0 };
	size_t i;

	if (!runtime || json_is(runtime, "source", "none"))
		return;
	buffer_puts(&line, "Assuming ");
	add_rocm(&line, runtime);
	buffer_printf(&line, " and the %s policy.", text_of(runtime, "policy"));
	json_array_foreach(json_object_get(result, "other_runtimes"), i, other) {
		buffer_puts(&line, " Some parts use ");
		add_rocm(&line, other);
		buffer_putc(&line, '.');
	}
	paragraph_add(&cli->out, "", buffer_text(&line), 0);
	buffer_free(&line);
}

void verdicts_print(struct cli *cli, const json_t *result)
{
	const json_t *gpus = json_object_get(result, "gpus");

	print_gpus(cli, gpus);
	if (json_array_size(gpus))
		print_runtime(cli, result);
	if (json_get_text(result, "note"))
		paragraph_add(&cli->out, "", text_of(result, "note"), 0);
}
