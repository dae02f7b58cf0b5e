#include "client/common/report.h"

#include "client/common/groups.h"
#include "client/common/source.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#define NO_GPUS "\"gpus\":[]}"

struct run {
	struct cli *cli;
	const struct report *report;
	bool filters;
	struct groups groups;
	size_t printed; /* groups */
	bool any_yes, csv_started;
	int worst;
};

void report_note(struct cli *cli, const char *format, ...)
{
	char note[1200];
	va_list args;

	va_start(args, format);
	vsnprintf(note, sizeof(note), format, args);
	va_end(args);
	if (cli->many_hosts) {
		paragraph_add(&cli->out, "", note, 2);
		return;
	}
	cli_flush(cli);
	log_warning("%s", note);
}

const char *report_format_problem(const json_t *problem, struct error *line)
{
	const char *code = json_get_text(problem, "code");
	const char *message = json_get_text(problem, "message");

	error_format(line, "%s: %s: %s", problem_is_error(problem) ? "error" : "warning",
		     code ? code : "", message ? message : "");
	return line->message;
}

void report_note_problem(struct cli *cli, const json_t *problem)
{
	struct error line;

	report_note(cli, "%s", report_format_problem(problem, &line));
}

int report_judge_gpus(const json_t *result)
{
	return json_array_size(json_object_get(result, "gpus")) ? EXIT_YES : EXIT_NO;
}

/* A member's values from all elements, for a key such as "isas.name". */
static json_t *pluck(const json_t *list, const char *member, size_t len)
{
	json_t *values = json_array(), *item;
	size_t i;

	json_array_foreach(list, i, item)
		json_array_append(values, json_object_getn(item, member, len));
	return values;
}

static void add_cell(struct table *table, const json_t *row, const char *key, size_t len)
{
	const char *dot = memchr(key, '.', len);
	size_t first = dot ? (size_t)(dot - key) : len;
	json_t *value = json_object_getn(row, key, first);

	value = dot ? pluck(value, dot + 1, len - first - 1) : json_incref(value);
	table_add_json(table, value);
	json_decref(value);
}

void report_tabulate(struct table *table, const json_t *rows, const char *keys)
{
	const char *cursor = keys, *key;
	const json_t *row;
	size_t len, i;

	while ((key = text_next_word(&cursor, ",", &len))) {
		char heading[96];

		snprintf(heading, sizeof(heading), "%.*s", (int)len, key);
		table_add_column(table, heading, COLUMN_TEXT);
	}
	json_array_foreach(rows, i, row)
		for (cursor = keys; (key = text_next_word(&cursor, ",", &len));)
			add_cell(table, row, key, len);
}

/* Without parsing: "gpus" comes last in such a result. */
static int judge_filter(const struct run *run, const char *text, size_t len, size_t tail)
{
	return run->filters && len >= tail && !memcmp(text + len - tail, NO_GPUS, tail) ? EXIT_NO
											: EXIT_YES;
}

/* Why a result has no GPUs. */
static void note_reason(struct cli *cli, const json_t *result)
{
	if (json_get_text(result, "reason"))
		report_note(cli, "%s", json_get_text(result, "reason"));
}

static int show_one(struct run *run, const struct answer *answer)
{
	const struct report *report = run->report;
	struct cli *cli = run->cli;
	struct table table = { 0 };
	json_t *result = NULL;
	int code;

	if ((!cli->json || report->judge) && !(result = source_parse(answer)))
		return EXIT_UNKNOWN;
	code = report->judge ? report->judge(result)
			     : judge_filter(run, answer->text, answer->len, strlen(NO_GPUS));
	if (cli->json) {
		cli_write(answer->text, answer->len);
		buffer_putc(&cli->out, '\n');
	} else if (cli->csv) {
		report->tabulate(&table, result);
		table_print_csv(&table, true, &cli->out);
	} else {
		report->print(cli, result);
	}
	note_reason(cli, result);
	json_decref(result);
	return code;
}

/* Groups on what follows the hostname, the last of the members that differ in any case. */
static int gather(struct run *run, const struct answer *answer)
{
	const char *hostname = answer->host->inventory->hostname;
	struct buffer text = { 0 };

	if (answer->code < 0) {
		buffer_add_json_text_member(&text, "error", answer->text);
		if (run->report->always_hosts)
			buffer_add_json_text_member(&text, "verdict", "unknown");
		buffer_puts(&text, ",\"gpus\":[]");
		groups_add(&run->groups, hostname, text.data, text.len);
	} else {
		json_t *head = inventory_new_result(answer->host->inventory);

		buffer_add_json(&text, head);
		text.len--;
		json_decref(head);
		groups_add(&run->groups, hostname, answer->text + text.len + 1,
			   answer->len - text.len - 2);
	}
	buffer_free(&text);
	return answer->code < 0 ? EXIT_UNKNOWN : EXIT_YES;
}

static int gather_only_host(struct run *run, const struct answer *answer)
{
	json_t *result = source_parse(answer), *hostname = json_object_get(result, "hostname");
	struct buffer body = { 0 };

	if (!json_is_string(hostname)) {
		json_decref(result);
		return EXIT_UNKNOWN;
	}
	json_incref(hostname);
	for (const char *const *key = inventory_head_keys; *key; key++)
		json_object_del(result, *key);
	buffer_add_json(&body, result);
	groups_add(&run->groups, json_string_value(hostname), body.data + 1, body.len - 2);
	buffer_free(&body);
	json_decref(hostname);
	json_decref(result);
	return EXIT_YES;
}

static int on_answer(struct cli *cli, const struct answer *answer, void *data)
{
	struct run *run = data;

	cli->many_hosts = answer->host && answer->host->one_of_many;
	if (answer->code < 0 && !(cli->many_hosts && answer->code == -ENODATA))
		return source_fail(answer);
	if (cli->many_hosts)
		return gather(run, answer);
	if (cli->json && run->report->always_hosts)
		return gather_only_host(run, answer);
	return show_one(run, answer);
}

static void show_group_csv(struct run *run, const struct group *group, const json_t *result)
{
	for (size_t i = 0; i < group->count; i++) {
		struct table table = { .lead_heading = "hostname", .lead = group->hostnames[i] };

		run->report->tabulate(&table, result);
		table_print_csv(&table, !run->csv_started, &run->cli->out);
		run->csv_started = true;
		cli_flush_some(run->cli);
	}
}

static void show_group(struct run *run, const struct group *group, const json_t *result)
{
	const char *error = json_get_text(result, "error");
	struct cli *cli = run->cli;

	if (cli->json) {
		buffer_puts(&cli->out, run->printed ? "," : "{\"hosts\":[");
		group_write_json(group, &cli->out);
	} else if (cli->csv) {
		for (size_t i = 0; error && i < group->count; i++)
			log_error("%s: %s", group->hostnames[i], error);
		show_group_csv(run, group, result);
	} else {
		buffer_puts(&cli->out, run->printed ? "\n" : "");
		group_write_heading(group, &cli->out);
		if (error)
			report_note(cli, "%s", error);
		else
			run->report->print(cli, result);
		note_reason(cli, result);
	}
}

static void on_group(const struct group *group, void *data)
{
	struct run *run = data;
	const struct report *report = run->report;
	json_t *result = !run->cli->json || report->judge ? group_parse(group) : NULL;
	int code = report->judge ? report->judge(result)
				 : judge_filter(run, group->body, group->len, strlen(NO_GPUS) - 1);

	show_group(run, group, result);
	cli_flush_some(run->cli);
	json_decref(result);
	run->printed++;
	run->any_yes |= code == EXIT_YES;
	run->worst = cli_worse(run->worst, code);
}

int report_run(struct cli *cli, const struct report *report, json_t *params)
{
	struct run run = { cli, report, .filters = json_object_get(params, "where") };
	int code = source_ask(cli, report->method, params, on_answer, &run);

	json_decref(params);
	groups_finish(&run.groups, on_group, &run);
	if (cli->json && run.printed)
		buffer_puts(&cli->out, "]}\n");
	return cli_worse(code, report->any_host && run.any_yes ? EXIT_YES : run.worst);
}

int report_run_job(struct cli *cli, const struct report *report, json_t *params)
{
	struct error err;
	json_t *job = NULL;
	int r = source_job_params(cli, &job, &err);

	json_object_update(job, params);
	json_decref(params);
	return r < 0 ? cli_fail(r, &err) : report_run(cli, report, job);
}
