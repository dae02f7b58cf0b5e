/* Shows a result, or the results of groups of hosts, in the form that the options ask for. */
#pragma once

#include "client/common/cli.h"
#include "client/common/host-groups.h"

#define PROBLEM_COLUMNS "severity,code,gpus,pci_address,message,since"

/* How one kind of result looks as text and as CSV. */
struct display {
	void (*print)(struct cli *cli, const json_t *result);

	/* The keys of the CSV columns; see csv_add_object(). A group's also have "hostname". */
	const char *columns;
	/* The member of the result that holds the rows; "gpus" if this is NULL. */
	const char *list;
	/* Or else a function that returns them as a new array. */
	json_t *(*rows)(const json_t *result);
	/* Or else one that prints them, each after @hostname unless that is NULL. */
	void (*print_csv)(struct cli *cli, const json_t *result, const char *hostname);
	const json_t *constants; /* or NULL */
};

/*
 * Adds one result as text, as rows of CSV without the headings, or as a line of JSON. Its "reason"
 * becomes a note.
 */
void display_result(struct cli *cli, const struct display *display, const json_t *result);

/*
 * Adds each group as text, under its hosts' names if cli->many_hosts is set; or as rows of CSV for
 * each host, without the headings; or adds one JSON array of them all. A group whose answer has an
 * "error" shows that in place of a result.
 */
void display_groups(struct cli *cli, const struct display *display,
		    const struct host_groups *groups);

/* Adds the "hostnames" of @group, as in "node[1-4] (4 hosts)". */
void display_add_hosts(struct buffer *out, const json_t *group);

/* A remark beside the result: on standard error, or under the hosts' names if there are many. */
void display_note(struct cli *cli, const char *format, ...) PRINTF(2);

/* Returns "SEVERITY: CODE: MESSAGE", which is kept in @line. */
const char *display_format_problem(const json_t *problem, struct error *line);

/* Adds a line in that form for each of @problems, after @lead. */
void display_problems(struct cli *cli, const char *lead, const json_t *problems);

/* Adds a line with the member @key of each of the result's "gpus". */
void display_gpu_lines(struct cli *cli, const json_t *result, const char *key);

/* A new array with a row for each of the "gpus" of each of @items, that has the members of both. */
json_t *display_rows_by_gpu(const json_t *items);
