/* The life of a command that asks one question: one host or many, as text, CSV or JSON. */
#pragma once

#include "client/common/cli.h"
#include "client/common/table.h"

struct report {
	const char *method;

	/* The exit code for a result. If NULL, a filter that leaves no GPU is a no. */
	int (*judge)(const json_t *result);

	void (*print)(struct cli *cli, const json_t *result);
	/* Fills the table for --csv. Every host must get the same columns. */
	void (*tabulate)(struct table *table, const json_t *result);

	bool always_hosts; /* --json has the list of hosts even for one */
	bool any_host;	   /* one host's yes is enough */
};

/* Takes the reference of @params, which may be NULL. Returns the exit code. */
int report_run(struct cli *cli, const struct report *report, json_t *params);

/* The same with the job's params added to @params. */
int report_run_job(struct cli *cli, const struct report *report, json_t *params);

/* A remark beside the result: on stderr, or under its hosts' heading when there are many. */
void report_note(struct cli *cli, const char *format, ...) PRINTF(2);

/* Yes if the result has GPUs, else no. */
int report_judge_gpus(const json_t *result);

/* Fills @table with a row for each of @rows and a column for each of the comma-separated @keys. */
void report_tabulate(struct table *table, const json_t *rows, const char *keys);

/* "SEVERITY: CODE: MESSAGE", kept in @line. */
const char *report_format_problem(const json_t *problem, struct error *line);
void report_note_problem(struct cli *cli, const json_t *problem);
