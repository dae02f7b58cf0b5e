/* LLVM's offload-arch, and amdgpu-arch, which is its older name. */
#include "client/compat/targets.h"
#include "client/compat/tools.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <errno.h>
#include <getopt.h>
#include <stdlib.h>

#define HELP                                                                                       \
	"Usage: %s [--only=all|amdgpu]\n"                                                          \
	"Print the processor of each AMD GPU. This stands in for LLVM's tool; see "                \
	"gpuinfo-compat(7).\n"

int offload_arch_run(struct cli *cli, int argc, char **argv)
{
	static const struct option options[] = {
		{ "only", required_argument, NULL, 'o' },
		{ "verbose", optional_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 },
	};
	const char *vendor = "all";
	int option;

	/* LLVM takes a long option after one dash too. */
	while ((option = getopt_long_only(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 'o':
			vendor = optarg;
			break;
		case 'v':
			break;
		case 'h':
			buffer_printf(&cli->out, HELP, program_invocation_short_name);
			return EXIT_SUCCESS;
		case 'V':
			buffer_puts(&cli->out, PACKAGE_STRING "\n");
			return EXIT_SUCCESS;
		default:
			return EXIT_FAILURE;
		}
	}
	if (optind < argc) {
		log_error("unexpected argument '%s'", argv[optind]);
		return EXIT_FAILURE;
	}
	if (!text_has_word("all amdgpu", " ", vendor)) {
		log_error("this stand-in knows only AMD GPUs; use LLVM's own tool for '%s'",
			  vendor);
		return EXIT_FAILURE;
	}
	return targets_print(cli) > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
