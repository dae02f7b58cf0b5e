#include "client/codeobj/commands.h"

#include "proto/util/log.h"
#include "proto/util/text.h"

bool require_files(const struct cli *cli, const char *command)
{
	if (!*cli->operands)
		log_error("name at least one file; see 'gpuinfo-cli %s --help'", command);
	return *cli->operands != NULL;
}

void add_file_heading(struct cli *cli, const char *path, bool first)
{
	if (!cli->operands[1])
		return;
	buffer_puts(&cli->out, first ? "" : "\n");
	text_add_printable(&cli->out, path);
	buffer_puts(&cli->out, ":\n");
}

int report_problem(struct cli *cli, const char *path, const char *problem)
{
	if (!problem)
		return EXIT_YES;
	/* A line of JSON is left whole. */
	if (!cli->json)
		cli_flush(cli);
	log_error("%s: %s", path, problem);
	return EXIT_UNKNOWN;
}
