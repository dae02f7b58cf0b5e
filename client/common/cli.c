#include "client/common/cli.h"

#include "proto/util/alloc.h"
#include "proto/util/file.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/standard-fds.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PROGRAM "gpuinfo-cli"
#define FLUSH_BYTES 65536

static struct cli state = { .timeout_ms = -1 };

/* In the order of the TAKES_ bits. */
static const struct option_spec common_options[][5] = {
	{ { "json", NULL, "print JSON", .flag = &state.json } },
	{ { "csv", NULL, "print CSV", .flag = &state.csv },
	  { "no-header", NULL, "leave out the headings of tables and CSV",
	    .flag = &state.no_header } },
	{ { "socket", "PATH", "the daemon's socket", .text = &state.socket },
	  { "timeout", "SECONDS", "how long to wait for the daemon",
	    .seconds_ms = &state.timeout_ms } },
	{ { "from", "PATH", "use saved inventories: a file, a directory or -",
	    .list = &state.from } },
	{ { "ignore-env", NULL, "answer for the node, not for this process",
	    .flag = &state.ignore_env } },
	{ { "policy", "NAME", "stock (the default) or relaxed", .text = &state.policy },
	  { "rocm", "VERSION", "answer for this ROCm release", .text = &state.rocm },
	  { "xnack", "0|1", "answer as if HSA_XNACK were set so", .text = &state.xnack },
	  { "override", "VERSION", "likewise for HSA_OVERRIDE_GFX_VERSION",
	    .text = &state.override } },
};

bool cli_wants_headings(void)
{
	return !state.no_header;
}

void cli_write(const char *bytes, size_t len)
{
	int r = file_write(STDOUT_FILENO, bytes, len);

	if (r < 0) {
		log_errno(r, "cannot write to standard output");
		exit(EXIT_UNKNOWN);
	}
}

void cli_flush(struct cli *cli)
{
	cli_write(cli->out.data, cli->out.len);
	cli->out.len = 0;
}

void cli_flush_some(struct cli *cli)
{
	if (cli->out.len >= FLUSH_BYTES)
		cli_flush(cli);
}

int cli_fail(int code, const struct error *err)
{
	log_error("%s", err->message);
	if (code == -EPERM)
		return EXIT_NO;
	return code == -EINVAL || code == -E2BIG ? EXIT_USAGE : EXIT_UNKNOWN;
}

int cli_worse(int a, int b)
{
	static const int ranks[] = {
		[EXIT_YES] = 0, [EXIT_UNKNOWN] = 1, [EXIT_NO] = 2, [EXIT_USAGE] = 3
	};

	return ranks[a] > ranks[b] ? a : b;
}

static void list_commands(const struct command *const *commands, FILE *out)
{
	fputs("Usage: " PROGRAM " COMMAND [OPTION]...\n"
	      "Ask about the AMD GPUs of this node, or of saved ones.\n\n",
	      out);
	for (; *commands; commands++)
		fprintf(out, "  %-9s %s\n", (*commands)->name, (*commands)->summary);
	fputs("\n'" PROGRAM " COMMAND --help' lists a command's options.\n"
	      "Exit codes: 0 yes, 1 no, 2 bad usage, 3 could not find out.\n",
	      out);
}

/* Common options may come first, as in "--socket PATH query". Returns 0 if there is no command. */
static int command_position(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		const char *name = text_after(argv[i], "--");

		if (argv[i][0] != '-')
			return i;
		array_foreach(table, common_options)
			for (const struct option_spec *spec = *table; name && spec->name; spec++)
				i += spec->argument && !strcmp(spec->name, name);
	}
	return 0;
}

static const struct command *find_command(const struct command *const *commands, const char *name)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; commands[i]; i++)
		if (!strcasecmp(commands[i]->name, name))
			return commands[i];
	for (size_t i = 0; commands[i]; i++)
		suggestion_offer(&suggestion, commands[i]->name);
	log_error("unknown command '%s'%s; see '" PROGRAM " --help'", name,
		  suggestion_hint(&suggestion));
	return NULL;
}

int cli_name_beside(const char *program, char path[PATH_MAX])
{
	ssize_t len = readlink("/proc/self/exe", path, PATH_MAX - NAME_MAX);
	int r = len < 0 ? -errno : 0;

	path[len < 0 ? 0 : len] = '\0';
	snprintf(basename(path), NAME_MAX, "%s", program);
	return r;
}

/* Commands that need many libraries are in a helper program, so that the others start faster. */
static int run_helper(const char *helper, char **argv)
{
	char path[PATH_MAX];
	int r = cli_name_beside(helper, path);

	if (r == 0 && execv(path, argv) < 0)
		r = -errno;
	log_errno(r, "cannot run %s", path);
	return EXIT_UNKNOWN;
}

static bool is_json_file(const char *path)
{
	const char *suffix = strrchr(path, '.');

	return suffix && !strcasecmp(suffix, ".json");
}

/*
 * The shell turns "--from *.json" into one value and many operands. So with --from, an operand is
 * one more path if it ends in .json, or if the command has no room for it. Returns an operand that
 * nothing takes, or NULL.
 */
static const char *sort_operands(struct cli *cli, const struct command *command)
{
	size_t room = !command->operands ? 0 : command->one_operand ? 1 : SIZE_MAX, kept = 0;

	for (char **operand = cli->operands; *operand; operand++) {
		if (cli->from && (kept == room || is_json_file(*operand)))
			json_array_append_new(cli->from, json_string_nocheck(*operand));
		else if (kept == room)
			return *operand;
		else
			cli->operands[kept++] = *operand;
	}
	cli->operands[kept] = NULL;
	return NULL;
}

static int run_command(const struct command *command, int argc, char **argv)
{
	char program[48];
	struct usage usage = { program,
			       command->operands ? command->operands : "",
			       command->summary,
			       { command->options } };
	const char *excess;
	int code;

	snprintf(program, sizeof(program), PROGRAM " %s", command->name);
	for (size_t i = 0; i < ARRAY_SIZE(common_options); i++)
		if (command->takes & 1U << i)
			usage.tables[i + 1] = common_options[i];
	state.takes_from = command->takes & TAKES_FROM;
	state.takes_partial_health = command->takes_partial_health;
	state.operands = argv + options_parse(&usage, argc, argv);
	excess = sort_operands(&state, command);
	if (excess) {
		log_error("unexpected argument '%s'; %ssee '%s --help'", excess,
			  command->operand_hint ? command->operand_hint : "", program);
		return EXIT_USAGE;
	}
	if (state.json && state.csv) {
		log_error("choose one of --json and --csv");
		return EXIT_USAGE;
	}
	code = command->run(&state);
	cli_flush(&state);
	return code;
}

static int run_without_command(const struct command *const *commands, const char *first)
{
	bool asked = first &&
		     (!strcmp(first, "--help") || !strcmp(first, "-h") || !strcmp(first, "help"));

	if (first && !strcmp(first, "--version")) {
		puts(PACKAGE_STRING);
		return EXIT_YES;
	}
	list_commands(commands, asked ? stdout : stderr);
	return asked ? EXIT_YES : EXIT_USAGE;
}

int cli_main(const struct command *const *commands, int argc, char **argv)
{
	int position = command_position(argc, argv);
	const struct command *command;

	standard_fds_reserve();
	alloc_init();
	if (!position || !strcmp(argv[position], "help"))
		return run_without_command(commands, argv[1]);
	command = find_command(commands, argv[position]);
	if (!command)
		return EXIT_USAGE;
	if (command->helper)
		return run_helper(command->helper, argv);
	memmove(argv + position, argv + position + 1, (size_t)(argc - position) * sizeof(*argv));
	return run_command(command, argc - 1, argv);
}
