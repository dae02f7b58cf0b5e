#include "client/codeobj/inspect/inspect.h"

#include "proto/util/log.h"

/* The options point into this, and so it is static. */
static struct inspection state;

static const struct option_spec options[] = {
	{ "kernels", NULL, "list each code object's kernels", .flag = &state.kernels },
	{ "args", NULL, "list the kernels with their arguments", .flag = &state.args },
	{ "metadata", NULL, "print the whole metadata, as JSON", .flag = &state.metadata },
	{ "unpack", NULL, "read large compressed bundles beyond their labels",
	  .flag = &state.unpack },
	{ 0 },
};

const char *object_target_id(const struct code_object *object, char id[TARGET_ID_MAX])
{
	return object_target(object) ? target_format(object_target(object), id) : NULL;
}

const char *object_other_label(const struct code_object *object, char id[TARGET_ID_MAX])
{
	if (!*object->label.processor || target_equal(&object->label, object_target(object)))
		return NULL;
	return target_format(&object->label, id);
}

int inspection_visit_kernels(struct inspection *inspection,
			     void (*on_kernel)(const struct kernel *kernel, void *context))
{
	return kernels_visit(&inspection->notes,
			     &(struct kernel_visitor){ on_kernel, inspection, inspection->args });
}

static int inspect_object(struct inspection *inspection, const struct printer *printer,
			  struct code_object *object)
{
	int r = 0;

	if (inspection->kernels || inspection->metadata)
		r = metadata_load(&inspection->notes, &inspection->binary, object);
	else if (inspection->unpack)
		r = object_identify(&inspection->binary, object);
	inspection->object = object;
	return r < 0 ? r : printer->object(inspection);
}

static int inspect_bundle(struct inspection *inspection, const struct printer *printer,
			  const struct bundle *bundle)
{
	int r = 0;

	for (size_t i = bundle->first; r == 0 && i < bundle->first + bundle->count; i++)
		r = inspect_object(inspection, printer, &inspection->binary.objects[i]);
	return r == 0 && inspection->unpack ? bundle_verify(&inspection->binary, bundle) : r;
}

static int inspect_file(struct inspection *inspection, const struct printer *printer)
{
	struct binary *binary = &inspection->binary;
	const char *problem;
	int r = binary_open(binary, inspection->path);

	if (r == 0 && binary->uses_kpack)
		r = binary_follow_kpack(binary, inspection->path);
	inspection->kernel_count = 0;
	printer->begin_file(inspection);
	for (size_t i = 0; r == 0 && i < binary->bundle_count; i++)
		r = inspect_bundle(inspection, printer, &binary->bundles[i]);
	problem = problem_text(binary, r);
	printer->end_file(inspection, problem);
	r = report_problem(inspection->cli, inspection->path, problem);
	binary_close(binary);
	return r;
}

static int run(struct cli *cli)
{
	const struct printer *printer = cli->csv ? &csv_printer : &text_printer;
	int code = EXIT_YES;

	if (!require_files(cli, "inspect"))
		return EXIT_USAGE;
	if (state.metadata && cli->csv) {
		log_error("metadata is not a table; leave out --csv to get it as JSON");
		return EXIT_USAGE;
	}
	cli->json |= state.metadata;
	if (cli->json)
		printer = &json_printer;
	state.cli = cli;
	state.kernels |= state.args;
	state.unpack |= state.kernels || state.metadata;
	for (char **path = cli->operands; *path; path++) {
		state.path = *path;
		code = cli_worse(code, inspect_file(&state, printer));
	}
	if (printer->end)
		printer->end(&state);
	metadata_free(&state.notes);
	buffer_free(&state.scratch);
	return code;
}

const struct command inspect_command = {
	.name = "inspect",
	.operands = "FILE...",
	.summary = "List the GPU code in programs, libraries and code objects",
	.takes = TAKES_JSON | TAKES_CSV,
	.options = options,
	.run = run,
};
