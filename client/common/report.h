/* Runs a command that asks one question, of one host or many, and shows the answers. */
#pragma once

#include "client/common/display.h"

struct report {
	const char *method;
	/* Returns the exit code for a result. If this is NULL, any result is a yes. */
	int (*judge)(const json_t *result);
	/*
	 * If this is set, it takes out of a result what text and CSV do not show. It may replace
	 * the members, but they can be shared with an inventory.
	 */
	void (*trim)(json_t *result);
	struct display display;

	/* Each host has a "verdict", and --json lists the hosts even if there is only one. */
	bool gives_verdicts;
	bool any_host; /* one host's yes is enough */
};

/* Takes the reference of @params, which may be NULL. Returns the exit code. */
int report_run(struct cli *cli, const struct report *report, json_t *params);

/* The same, with source_job_params() added to @params. */
int report_run_job(struct cli *cli, const struct report *report, json_t *params);

/* Yes if the result has GPUs, else no. */
int report_judge_gpus(const json_t *result);
