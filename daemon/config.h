/* The config file; see gpuinfod.conf(5). A config never changes once it has been read. */
#pragma once

#include "proto/model/inventory.h"
#include "proto/model/problem.h"
#include "proto/model/where.h"

#include <stdio.h>

/* A site's own problem. A GPU has it once its terms have held for long enough. */
struct rule {
	char *code;
	json_t *params; /* has "where", the terms as they were written */
	struct where where;
	int64_t for_ms;
	enum severity severity;
};

struct config {
	json_int_t expect;	    /* usable physical GPUs, or 0 */
	json_t *severities;	    /* "error", "warning" or "ignore", by the problem's code */
	struct inventory *baseline; /* or NULL */
	char *baseline_path;
	json_t *baseline_ignored; /* see ignored_parse() */
	struct rule *rules;
	size_t rule_count;
	bool private_processes;
};

/* The defaults. */
struct config *config_new(void);
void config_free(struct config *config); /* accepts NULL */

/* Returns 0, or a negative errno with the file's name and, for a mistake, its line. */
int config_read(FILE *file, const char *name, struct config **out, struct error *err);

/* Reads the file at @path or, if that is NULL, the default one if it is there. */
int config_load(const char *path, struct config **out, struct error *err);
