#include "client/common/report.h"

#include "client/common/csv.h"
#include "client/common/source.h"
#include "proto/util/json.h"

#include <errno.h>

struct report_state {
	const struct report *report;
	struct host_groups *groups;
	bool any_yes;
};

int report_judge_gpus(const json_t *result)
{
	return json_array_size(json_object_get(result, "gpus")) ? EXIT_YES : EXIT_NO;
}

static int judge(const struct report *report, const json_t *result)
{
	return report->judge ? report->judge(result) : EXIT_YES;
}

/* Text does not say when a problem began, so there that must not tell hosts apart. */
static void drop_start_times(json_t *result)
{
	json_t *problems = json_deep_copy(json_object_get(result, "problems")), *problem;
	size_t i;

	json_array_foreach(problems, i, problem)
		json_object_del(problem, "since");
	json_put(result, "problems", problems);
}

static int gather_result(const struct cli *cli, struct report_state *state,
			 const struct answer *answer)
{
	json_t *result = json_copy(answer->result);
	int code = judge(state->report, result);

	/* These members tell hosts apart that otherwise have the same answer. */
	for (const char *const *key = inventory_head_keys; *key; key++)
		json_object_del(result, *key);
	if (!cli->json && !cli->csv)
		drop_start_times(result);
	host_groups_add(state->groups, answer->hostname, result);
	json_decref(result);
	if (!state->report->any_host)
		return code;
	state->any_yes |= code == EXIT_YES;
	return EXIT_YES;
}

static int gather_failure(struct report_state *state, const struct answer *answer)
{
	json_t *result =
		json_pack("{so ss* s[]}", "error", json_text(answer->error.message), "verdict",
			  state->report->gives_verdicts ? "unknown" : NULL, "gpus");

	host_groups_add(state->groups, answer->hostname, result);
	json_decref(result);
	return EXIT_UNKNOWN;
}

static int on_answer(struct cli *cli, const struct answer *answer, void *data)
{
	struct report_state *state = data;
	const struct report *report = state->report;

	if (answer->code == -ENODATA && cli->many_hosts)
		return gather_failure(state, answer);
	if (answer->code < 0)
		return cli_fail(answer->code, &answer->error);
	if (report->trim && !cli->json)
		report->trim(answer->result);
	if (cli->many_hosts || (cli->json && report->gives_verdicts))
		return gather_result(cli, state, answer);
	if (cli->csv)
		csv_add_headings(&cli->out, report->display.columns);
	display_result(cli, &report->display, answer->result);
	return judge(report, answer->result);
}

static void show_groups(struct cli *cli, const struct report_state *state)
{
	struct display display = state->report->display;
	struct buffer columns = { 0 };

	if (cli->csv) {
		buffer_printf(&columns, "hostname,%s", display.columns);
		display.columns = buffer_text(&columns);
		csv_add_headings(&cli->out, display.columns);
	}
	buffer_puts(&cli->out, cli->json ? "{\"hosts\":" : "");
	display_groups(cli, &display, state->groups);
	buffer_puts(&cli->out, cli->json ? "}\n" : "");
	buffer_free(&columns);
}

int report_run(struct cli *cli, const struct report *report, json_t *params)
{
	struct report_state state = { report, .groups = host_groups_new() };
	int code = source_ask(cli, report->method, params, on_answer, &state);

	if (host_groups_count(state.groups)) {
		show_groups(cli, &state);
		/* That no host says yes is known only once every host has answered. */
		if (report->any_host && !state.any_yes && code == EXIT_YES)
			code = EXIT_NO;
	}
	host_groups_free(state.groups);
	json_decref(params);
	return code;
}

int report_run_job(struct cli *cli, const struct report *report, json_t *params)
{
	struct error err;
	json_t *job = NULL;
	int r = source_job_params(cli, &job, &err);

	json_object_update_new(job, params);
	return r < 0 ? cli_fail(r, &err) : report_run(cli, report, job);
}
