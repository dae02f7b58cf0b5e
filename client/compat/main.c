/* Acts as the tool whose name it was started by. */
#include "client/compat/tools.h"
#include "proto/util/alloc.h"
#include "proto/util/standard-fds.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* Under its own name, the program says where the links with the other names are. */
static int print_folder(struct cli *cli, int argc, char **argv)
{
	static const struct usage usage = {
		.program = "gpuinfo-compat",
		.summary = "Print the folder that has the stand-ins for rocminfo and its like",
	};

	options_parse(&usage, argc, argv);
	buffer_puts(&cli->out, COMPATDIR "\n");
	return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		tool_fn *run;
	} tools[] = {
		{ "amdgpu-arch", offload_arch_run },
		{ "offload-arch", offload_arch_run },
		{ "rocm_agent_enumerator", enumerator_run },
		{ "rocminfo", rocminfo_run },
	};
	tool_fn *run = print_folder;
	struct cli cli = { .timeout_ms = -1 };
	int code;

	standard_fds_reserve();
	alloc_init();
	/* clang starts these tools with an empty argv[0], but the kernel keeps the path. */
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	program_invocation_short_name = basename((char *)getauxval(AT_EXECFN));
	array_foreach(tool, tools)
		if (!strcmp(tool->name, program_invocation_short_name))
			run = tool->run;
	code = run(&cli, argc, argv);
	cli_flush(&cli);
	buffer_free(&cli.out);
	return code;
}
