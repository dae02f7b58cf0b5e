/* The commands that read binaries, and what they share. */
#pragma once

#include "client/cli/cli.h"
#include "client/codeobj/reader/binary.h"

extern const struct command inspect_command, check_command;

/* Logs a usage error and returns false if the command line names no file. */
bool require_files(const struct cli *cli, const char *command);

/* Completes the message of the reader's failure @code with what to do about it, and returns it. */
const char *failure_text(struct binary *binary, int code);

/* What to say about a file in which no GPU code was found. */
const char *no_code_text(const struct binary *binary);

/* Adds @target to a buffer of them, unless it is there or the set is full. For messages. */
#define TARGET_SET_MAX 128
void target_set_add(struct buffer *set, const struct target *target);

/* For "%zu bundle%s". */
static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}
