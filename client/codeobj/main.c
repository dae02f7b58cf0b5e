/* gpuinfo-cli runs this for the commands that need the reader's libraries. */
#include "client/codeobj/commands.h"

int main(int argc, char **argv)
{
	static const struct command *const commands[] = { &check_command, &inspect_command, NULL };

	return cli_main(commands, argc, argv);
}
