#include "client/cli/nagios.h"

#include "client/common/source.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

/* These are also the exit codes. */
enum state {
	STATE_OK,
	STATE_WARNING,
	STATE_CRITICAL,
	STATE_UNKNOWN
};

struct nagios_check {
	json_t *result; /* or NULL */
	struct error why_unknown;
};

static int on_answer(struct cli *cli UNUSED, const struct answer *answer, void *data)
{
	struct nagios_check *check = data;

	if (check->result) {
		error_format(&check->why_unknown, "--nagios describes one node; give --from one");
		return EXIT_USAGE;
	}
	if (answer->code < 0) {
		check->why_unknown = answer->error;
		return EXIT_UNKNOWN;
	}
	check->result = json_incref(answer->result);
	return EXIT_YES;
}

static enum state judge(const json_t *result)
{
	if (!json_object_get(result, "healthy"))
		return STATE_UNKNOWN;
	if (!json_get_bool(result, "healthy"))
		return STATE_CRITICAL;
	return json_array_size(json_object_get(result, "problems")) ? STATE_WARNING : STATE_OK;
}

/* Errors come first among the problems, so the first one is the one to act on. */
static void summarise(struct error *text, const json_t *result)
{
	const json_t *problems = json_object_get(result, "problems");
	const json_t *first = json_array_get(problems, 0);
	const char *code = json_get_text(first, "code"), *message = json_get_text(first, "message");

	if (json_get_text(result, "reason"))
		error_format(text, "%s", json_get_text(result, "reason"));
	else if (first)
		error_format(text, "%s: %.500s", code ? code : "", message ? message : "");
	else
		error_format(text, "usable physical GPUs: %lld",
			     json_get_int(result, "usable_physical_gpus", 0));
	if (json_array_size(problems) > 1)
		error_format(text, "%s (%zu problems in all)", text->message,
			     json_array_size(problems));
}

/* Each is label=value;warning;critical;minimum. A threshold is the range that raises no alert. */
static void add_performance_data(struct buffer *out, const json_t *result, int64_t expect)
{
	const json_t *problems = json_object_get(result, "problems"), *problem;
	size_t i, errors = 0;

	json_array_foreach(problems, i, problem)
		errors += problem_is_error(problem);
	buffer_printf(out, " | usable_gpus=%lld;;",
		      json_get_int(result, "usable_physical_gpus", 0));
	if (expect)
		buffer_printf(out, "%lld:", (long long)expect);
	buffer_printf(out, ";0 errors=%zu;;0;0 warnings=%zu;0;;0", errors,
		      json_array_size(problems) - errors);
}

int nagios_report_health(struct cli *cli, const json_t *params, int64_t expect)
{
	static const char *const names[] = { "OK", "WARNING", "CRITICAL", "UNKNOWN" };
	struct nagios_check check = { .why_unknown = { "cannot use the saved inventory" } };
	enum state state = STATE_UNKNOWN;
	bool answered = false;
	struct error text;

	if (cli->json || cli->csv)
		error_format(&check.why_unknown, "--nagios goes with neither --json nor --csv");
	else
		answered = source_ask(cli, "health", params, on_answer, &check) == EXIT_YES;
	text = check.why_unknown;
	if (answered) {
		state = judge(check.result);
		summarise(&text, check.result);
	}
	/* A bar would end the text, and begin the performance data. */
	for (char *bar = text.message; (bar = strchr(bar, '|'));)
		*bar = '/';
	buffer_printf(&cli->out, "GPU %s - ", names[state]);
	text_add_printable(&cli->out, text.message);
	if (state != STATE_UNKNOWN)
		add_performance_data(&cli->out, check.result, expect);
	buffer_putc(&cli->out, '\n');
	json_decref(check.result);
	return (int)state;
}
