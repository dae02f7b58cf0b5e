/* What all commands share: the common options, dispatch, exit codes and standard output. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"
#include "proto/util/options.h"

#include <limits.h>

enum exit_code {
	EXIT_YES = 0,
	EXIT_NO = 1,
	/* EXIT_USAGE is 2 */
	EXIT_UNKNOWN = 3,
};

/* The groups of common options that a command takes. */
enum {
	TAKES_JSON = 1 << 0,
	TAKES_CSV = 1 << 1,    /* --csv, --no-header */
	TAKES_DAEMON = 1 << 2, /* --socket, --timeout */
	TAKES_FROM = 1 << 3,
	TAKES_CALLER = 1 << 4, /* --ignore-env */
	TAKES_JOB = 1 << 5,    /* --policy, --rocm, --xnack, --override */
};

struct cli {
	bool json, csv, no_header;
	const char *socket;
	int64_t timeout_ms;
	json_t *from;		   /* an array of paths, or NULL to ask the daemon */
	bool takes_from;	   /* the command has that option */
	bool takes_partial_health; /* see struct command */
	bool ignore_env;
	const char *policy, *rocm, *xnack, *override;
	char **operands; /* ends with NULL */
	struct buffer out;
	bool many_hosts; /* the answer is about more than one host */
};

struct command {
	const char *name;
	const char *operands; /* for --help; NULL if it takes none */
	const char *summary;
	unsigned int takes;
	const struct option_spec *options;
	int (*run)(struct cli *cli); /* returns the exit code */
	const char *helper;	     /* instead of @run: the program beside ours that has it */
	bool one_operand;	     /* it takes no more than one */
	const char *operand_hint;    /* what to do in place of giving more */
	/* A private daemon's "health" will do, which finds errors but never says "healthy". */
	bool takes_partial_health;
};

/* The whole of main() for a program with these @commands, which end with NULL. */
int cli_main(const struct command *const *commands, int argc, char **argv);

/* Gives the path of the @program that is installed beside this one. Returns 0 or -errno. */
int cli_name_beside(const char *program, char path[PATH_MAX]);

/* False after --no-header. Tables and CSV look at this themselves. */
bool cli_wants_headings(void);

/* Writes to standard output, and exits if that fails. */
void cli_write(const char *bytes, size_t len);

/* Writes cli->out in that way, and empties it. */
void cli_flush(struct cli *cli);

/* Flushes once a fair amount is waiting, so that a long answer needs little memory. */
void cli_flush_some(struct cli *cli);

/* Logs @err. Returns EXIT_USAGE for -EINVAL and -E2BIG, EXIT_NO for -EPERM, else EXIT_UNKNOWN. */
int cli_fail(int code, const struct error *err);

/* The exit code of two outcomes together. The order is usage, then no, then unknown, then yes. */
int cli_worse(int a, int b);
