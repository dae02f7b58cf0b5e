/* Command-line options from a table, which also gives --help. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#define EXIT_USAGE 2

/* Exactly one of the destinations is set. A table ends with an empty row. */
struct option_spec {
	const char *name;
	const char *argument; /* its name in --help; NULL for a flag */
	const char *help;
	bool *flag;
	const char **text;
	json_t **list;	     /* the bytes of each use, in an array made at the first */
	int64_t *count;	     /* a whole number, 0 or more */
	int64_t *seconds_ms; /* typed as duration_parse() reads it; kept as milliseconds */
};

struct usage {
	const char *program;  /* as typed, with the command if there is one */
	const char *operands; /* such as "FILE..."; NULL if it takes none */
	const char *summary;
	const struct option_spec *tables[8];
};

/*
 * Stores each option and returns the index of the first operand in the reordered @argv.
 * Exits after --help and --version, and with EXIT_USAGE after a mistake.
 */
int options_parse(const struct usage *usage, int argc, char **argv);
