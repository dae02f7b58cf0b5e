#include "client/common/display.h"

#include "client/common/csv.h"
#include "client/common/hostlist.h"
#include "client/common/paragraph.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <stdarg.h>
#include <stdio.h>

void display_note(struct cli *cli, const char *format, ...)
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

const char *display_format_problem(const json_t *problem, struct error *line)
{
	const char *code = json_get_text(problem, "code");
	const char *message = json_get_text(problem, "message");

	error_format(line, "%s: %s: %s", problem_is_error(problem) ? "error" : "warning",
		     code ? code : "", message ? message : "");
	return line->message;
}

void display_problems(struct cli *cli, const char *lead, const json_t *problems)
{
	const json_t *problem;
	struct error line;
	size_t i;

	json_array_foreach(problems, i, problem) {
		buffer_puts(&cli->out, lead);
		text_add_printable(&cli->out, display_format_problem(problem, &line));
		buffer_putc(&cli->out, '\n');
	}
}

void display_gpu_lines(struct cli *cli, const json_t *result, const char *key)
{
	const json_t *gpu;
	size_t i;

	json_array_foreach(json_object_get(result, "gpus"), i, gpu) {
		if (json_get_text(gpu, key))
			text_add_printable(&cli->out, json_get_text(gpu, key));
		buffer_putc(&cli->out, '\n');
	}
}

json_t *display_rows_by_gpu(const json_t *items)
{
	json_t *rows = json_array(), *item, *gpu;
	size_t i, n;

	json_array_foreach(items, i, item)
		json_array_foreach(json_object_get(item, "gpus"), n, gpu) {
			json_t *row = json_copy(gpu);

			json_object_update_missing(row, item);
			json_array_append_new(rows, row);
		}
	return rows;
}

static void add_rows(struct cli *cli, const struct display *display, const json_t *result,
		     const json_t *constants)
{
	const char *list = display->list ? display->list : "gpus";
	json_t *rows;

	if (display->print_csv) {
		display->print_csv(cli, result, json_get_text(constants, "hostname"));
		return;
	}
	rows = display->rows ? display->rows(result) : json_incref(json_object_get(result, list));
	csv_add_objects(&cli->out, rows, display->columns, constants);
	json_decref(rows);
	cli_flush_some(cli);
}

void display_result(struct cli *cli, const struct display *display, const json_t *result)
{
	const char *reason = json_get_text(result, "reason");

	if (cli->json) {
		buffer_add_json(&cli->out, result);
		buffer_putc(&cli->out, '\n');
	} else if (cli->csv) {
		add_rows(cli, display, result, display->constants);
	} else {
		display->print(cli, result);
	}
	if (reason)
		display_note(cli, "%s", reason);
}

void display_add_hosts(struct buffer *out, const json_t *group)
{
	const json_t *hostnames = json_object_get(group, "hostnames");

	hostlist_add(out, hostnames, HOSTLIST_FOLD_ALL);
	if (json_array_size(hostnames) > 1)
		buffer_printf(out, " (%zu hosts)", json_array_size(hostnames));
}

static void add_group_as_text(struct cli *cli, const struct display *display, const json_t *group)
{
	const char *error = json_get_text(group, "error");

	if (cli->many_hosts) {
		display_add_hosts(&cli->out, group);
		buffer_puts(&cli->out, ":\n");
	}
	if (error)
		display_note(cli, "%s", error);
	else
		display_result(cli, display, group);
}

/* CSV has no place for remarks, so they go to standard error. */
static void add_group_as_csv(struct cli *cli, const struct display *display, const json_t *group)
{
	static const char *const remarks[] = { "error", "reason", "note" };
	json_t *constants = json_object(), *hostname;
	size_t i;

	json_object_update(constants, (json_t *)display->constants);
	json_array_foreach(json_object_get(group, "hostnames"), i, hostname) {
		json_object_set(constants, "hostname", hostname);
		add_rows(cli, display, group, constants);
		array_foreach(key, remarks)
			if (json_get_text(group, *key))
				log_warning("%s: %s", json_string_value(hostname),
					    json_get_text(group, *key));
	}
	json_decref(constants);
}

void display_groups(struct cli *cli, const struct display *display,
		    const struct host_groups *groups)
{
	buffer_puts(&cli->out, cli->json ? "[" : "");
	for (size_t i = 0; i < host_groups_count(groups); i++) {
		json_t *group = cli->json ? NULL : host_groups_get(groups, i);

		if (cli->json) {
			buffer_puts(&cli->out, i ? "," : "");
			host_groups_write_json(groups, i, &cli->out);
		} else if (cli->csv) {
			add_group_as_csv(cli, display, group);
		} else {
			buffer_puts(&cli->out, i ? "\n" : "");
			add_group_as_text(cli, display, group);
		}
		json_decref(group);
		cli_flush_some(cli);
	}
	buffer_puts(&cli->out, cli->json ? "]" : "");
}
