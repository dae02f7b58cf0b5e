#include "client/cli/commands.h"

#define CODEOBJ "gpuinfo-codeobj"

int main(int argc, char **argv)
{
	static const struct command check_command = {
		"check", .summary = "Say whether binaries will run on the GPUs", .helper = CODEOBJ
	};
	static const struct command inspect_command = { "inspect",
							.summary = "List the GPU code in binaries",
							.helper = CODEOBJ };
	static const struct command top_command = {
		"top", .summary = "Watch the GPUs, their problems and their processes",
		.helper = "gpuinfo-top"
	};
	static const struct command *const commands[] = {
		&query_command,	 &arch_command,	   &topology_command, &match_command,
		&check_command,	 &inspect_command, &status_command,   &top_command,
		&ps_command,	 &jobs_command,	   &health_command,   &doctor_command,
		&events_command, &clear_command,   &watch_command,    &pick_command,
		&diff_command,	 &export_command,  &fields_command,   NULL,
	};

	return cli_main(commands, argc, argv);
}
