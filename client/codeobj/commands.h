/* The commands that read binaries, and what they share. */
#pragma once

#include "client/codeobj/problem.h"
#include "client/common/cli.h"

extern const struct command inspect_command, check_command;

/* Logs a usage error and returns false if the command line names no file. */
bool require_files(const struct cli *cli, const char *command);

/* Names the file above its text, if there are several. */
void add_file_heading(struct cli *cli, const char *path, bool first);

/* Logs @problem, if there is one, after the output so far. Returns the exit code for it. */
int report_problem(struct cli *cli, const char *path, const char *problem);

/* For "%zu bundle%s". */
static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}
