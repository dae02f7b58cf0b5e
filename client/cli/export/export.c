#include "client/cli/commands.h"
#include "proto/base/log.h"

static int run(struct cli *cli UNUSED)
{
	log_error("there are no export formats yet");
	return EXIT_USAGE;
}

const struct command export_command = { "export", "FORMAT", "Write configuration for a scheduler",
					.run = run };
