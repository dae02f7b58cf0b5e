#include "proto/util/options.h"

#include "proto/util/log.h"
#include "proto/util/text.h"
#include "proto/util/times.h"

#include <assert.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum {
	OPTIONS_MAX = 24,
	FIRST_OPTION = 256, /* past getopt's own return values */
	SECONDS_MAX = 1000000,
	EXIT_NO_ANSWER = 3, /* as from a command that cannot find out */
};

struct option_parser {
	const struct usage *usage;
	const struct option_spec *specs[OPTIONS_MAX];
	struct option longs[OPTIONS_MAX + 3];
	int count;
};

static void parser_init(struct option_parser *parser)
{
	array_foreach(table, parser->usage->tables) {
		for (const struct option_spec *spec = *table; spec && spec->name; spec++) {
			int i = parser->count++;

			assert(i < OPTIONS_MAX);
			parser->specs[i] = spec;
			parser->longs[i] = (struct option){ spec->name, spec->argument != NULL,
							    NULL, FIRST_OPTION + i };
		}
	}
	parser->longs[parser->count] = (struct option){ "help", no_argument, NULL, 'h' };
	parser->longs[parser->count + 1] = (struct option){ "version", no_argument, NULL, 'V' };
}

static _Noreturn void exit_after_printing(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		exit(EXIT_SUCCESS);
	log_errno(-errno, "cannot write to stdout");
	exit(EXIT_NO_ANSWER);
}

static _Noreturn void exit_with_help(const struct option_parser *parser)
{
	const struct usage *usage = parser->usage;

	printf("Usage: %s [OPTION]...%s%s\n%s\n\n", usage->program,
	       usage->operands && *usage->operands ? " " : "",
	       usage->operands ? usage->operands : "", usage->summary);
	for (int i = 0; i < parser->count; i++) {
		const struct option_spec *spec = parser->specs[i];
		char left[48];

		snprintf(left, sizeof(left), "%s %s", spec->name,
			 spec->argument ? spec->argument : "");
		printf("  --%-22s %s\n", left, spec->help);
	}
	printf("  --%-22s %s\n", "help", "show this help");
	printf("  --%-22s %s\n", "version", "show the version");
	exit_after_printing();
}

static _Noreturn void exit_unknown(const struct option_parser *parser, char *typed)
{
	struct suggestion suggestion = { .typed = typed + strspn(typed, "-") };
	const char *program = parser->usage->program;

	typed[strcspn(typed, "=")] = '\0';
	for (int i = 0; i < parser->count; i++)
		suggestion_offer(&suggestion, parser->specs[i]->name);
	if (optopt >= FIRST_OPTION)
		log_error("option '%s' takes no value", typed);
	else if (optopt)
		log_error("unknown option '-%c'; see '%s --help'", optopt, program);
	else if (suggestion.best)
		log_error("unknown option '%s' (did you mean '--%s'?)", typed, suggestion.best);
	else
		log_error("unknown option '%s'; see '%s --help'", typed, program);
	exit(EXIT_USAGE);
}

static _Noreturn void exit_bad_value(const struct option_spec *spec, const char *wanted)
{
	log_error("--%s takes %s, not '%s'", spec->name, wanted, optarg);
	exit(EXIT_USAGE);
}

static void store(const struct option_spec *spec)
{
	if (spec->flag) {
		*spec->flag = true;
	} else if (spec->text) {
		*spec->text = optarg;
	} else if (spec->list) {
		if (!*spec->list)
			*spec->list = json_array();
		json_array_append_new(*spec->list, json_string_nocheck(optarg));
	} else if (spec->count) {
		uint64_t count;

		if (!text_to_u64(text_trim(optarg), 10, &count) || count > INT32_MAX)
			exit_bad_value(spec, "a whole number");
		*spec->count = (int64_t)count;
	} else {
		struct error ignored;

		if (duration_parse(optarg, spec->seconds_ms, &ignored) < 0 ||
		    *spec->seconds_ms > SECONDS_MAX * 1000)
			exit_bad_value(spec, "a number of seconds");
	}
}

int options_parse(const struct usage *usage, int argc, char **argv)
{
	struct option_parser parser = { .usage = usage };
	int c;

	parser_init(&parser);
	while ((c = getopt_long(argc, argv, ":h", parser.longs, NULL)) != -1) {
		switch (c) {
		case 'h':
			exit_with_help(&parser);
		case 'V':
			puts(PACKAGE_STRING);
			exit_after_printing();
		case ':':
			log_error("option '%s' needs a value", argv[optind - 1]);
			exit(EXIT_USAGE);
		case '?':
			exit_unknown(&parser, argv[optind - 1]);
		default:
			store(parser.specs[c - FIRST_OPTION]);
		}
	}
	if (!usage->operands && optind < argc) {
		log_error("unexpected argument '%s'; see '%s --help'", argv[optind],
			  usage->program);
		exit(EXIT_USAGE);
	}
	return optind;
}
