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

const char *problem_text(struct binary *binary, int code)
{
	if (code == -EBADMSG)
		error_format(&binary->err, "truncated or corrupt: %s; copy or build it again",
			     binary->err.message);
	if (code == -EFBIG)
		error_format(&binary->err, "corrupt or too large: %s", binary->err.message);
	if (code < 0)
		return binary->err.message;
	return *binary->unsupported.message ? binary->unsupported.message : NULL;
}
