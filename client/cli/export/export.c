#include "client/cli/export/export.h"

#include "client/cli/export/node-names.h"
#include "client/cli/follower.h"
#include "client/common/source.h"
#include "proto/util/log.h"
#include "proto/util/times.h"

#include <signal.h>

/* A daemon that keeps --follow waiting for this long cannot vouch for the node. */
#define FOLLOW_TIMEOUT_MS 5000
#define MINUTE_MS 60000

struct export_run {
	struct cli *cli;
	const struct export_request *request;
	struct buffer text;
	struct node_names *nodes; /* for saved inventories */
	struct inventory *last;	  /* the daemon's, when it was last exported */
	struct error logged;	  /* by --follow, which does not repeat itself */
};

static volatile sig_atomic_t stop_signal;

static int report_failure(int code, const struct error *err)
{
	int exit_code = cli_fail(code, err);

	return code == -ENOTSUP ? EXIT_NO : exit_code;
}

static int write_host(const struct export_run *run, const struct inventory *inventory,
		      struct buffer *out, struct error *err)
{
	const struct format_input input = { run->cli, run->request->options, inventory };
	int r = inventory_require_known(inventory, err);

	return r < 0 ? r : run->request->format->write(&input, out, err);
}

static int on_saved_host(struct cli *cli, struct inventory *inventory, void *data)
{
	struct export_run *run = data;
	const struct format *format = run->request->format;
	struct buffer lines = { 0 };
	struct error err;
	int r;

	if (cli->many_hosts && !format->node_names) {
		log_error("the %s format describes one node; give --from one inventory",
			  format->name);
		return EXIT_USAGE;
	}
	r = write_host(run, inventory, &lines, &err);
	if (r == 0 && cli->many_hosts)
		r = node_names_add(run->nodes, inventory->hostname, buffer_text(&lines), &err);
	else if (r == 0)
		buffer_add(&run->text, lines.data, lines.len);
	buffer_free(&lines);
	if (r < 0 && cli->many_hosts)
		error_format(&err, "%.64s: %s", inventory->hostname, err.message);
	return r < 0 ? report_failure(r, &err) : EXIT_YES;
}

int export_saved(struct cli *cli, const struct export_request *request)
{
	struct export_run run = { cli, request, .nodes = node_names_new() };
	int code = source_each_inventory(cli, NULL, on_saved_host, &run);

	node_names_write(run.nodes, &run.text);
	/* One bad host does not hide the others on a terminal, but a file is whole or untouched. */
	if (code == EXIT_YES || (code != EXIT_USAGE && !output_is_file(request->output)))
		code = cli_worse(code, output_write(request->output, buffer_text(&run.text)));
	node_names_free(run.nodes);
	buffer_free(&run.text);
	return code;
}

/* Adds this node to run->text. */
static int write_node(struct export_run *run, struct error *err)
{
	const struct format *format = run->request->format;
	struct inventory *inventory = NULL;
	int r;

	if (format->write_live)
		return format->write_live(run->cli, &run->text, err);
	r = source_fetch_inventory(run->cli, format->fields, &inventory, err);
	if (r == 0)
		r = write_host(run, inventory, &run->text, err);
	if (r == 0) {
		inventory_unref(run->last);
		run->last = inventory_ref(inventory);
	}
	inventory_unref(inventory);
	return r;
}

/* Exports that the node is not known to be well, if the format has a way to say so. */
static int export_unknown(struct export_run *run)
{
	const struct format *format = run->request->format;

	if (!format->write_unknown)
		return EXIT_YES;
	run->text.len = 0;
	format->write_unknown(run->last, &run->text);
	return output_write(run->request->output, buffer_text(&run->text));
}

/* After a failure the old file stays, unless it says that all is well. */
static int give_up(struct export_run *run, int code, const struct error *err)
{
	const char *good_line = run->request->format->good_line;
	int exit_code = report_failure(code, err);

	if (exit_code != EXIT_USAGE && good_line &&
	    output_has_line(run->request->output, good_line))
		export_unknown(run);
	return exit_code;
}

static void run_clear(struct export_run *run)
{
	inventory_unref(run->last);
	buffer_free(&run->text);
}

int export_node(struct cli *cli, const struct export_request *request)
{
	struct export_run run = { .cli = cli, .request = request };
	struct error err;
	int r = write_node(&run, &err);
	int code = r < 0 ? give_up(&run, r, &err)
			 : output_write(request->output, buffer_text(&run.text));

	run_clear(&run);
	return code;
}

/*
 * A follower that is killed cannot correct its file, so the file says how long it holds. The time
 * is in whole minutes, so that the file does not change at every round.
 */
static void write_expiry(struct export_run *run, int64_t interval_ms)
{
	int64_t minute = (time_now_ms() + 2 * interval_ms) / MINUTE_MS + 2;

	if (run->request->format->write_expiry && output_is_file(run->request->output))
		run->request->format->write_expiry(minute * MINUTE_MS, &run->text);
}

/* What is wrong with the node may pass, so only bad usage or a failed write ends --follow. */
static int follow_round(struct export_run *run, int64_t interval_ms)
{
	struct error err;
	int r;

	run->text.len = 0;
	write_expiry(run, interval_ms);
	r = write_node(run, &err);
	if (r == 0) {
		*run->logged.message = '\0';
		return output_write(run->request->output, buffer_text(&run->text));
	}
	if (strcmp(err.message, run->logged.message) != 0 && report_failure(r, &err) == EXIT_USAGE)
		return EXIT_USAGE;
	run->logged = err;
	return export_unknown(run);
}

static void on_stop_signal(int number)
{
	stop_signal = number;
}

/* The signals stay blocked except in follower_wait(), so none arrives while a file is written. */
static void catch_stop_signals(sigset_t *caught)
{
	static const int numbers[] = { SIGTERM, SIGINT, SIGHUP };

	array_foreach(number, numbers) {
		sigaddset(caught, *number);
		sigprocmask(SIG_BLOCK, caught, NULL);
		/* A signal that we were told to ignore, as by nohup, stays ignored. */
		if (signal(*number, on_stop_signal) == SIG_IGN)
			signal(*number, SIG_IGN);
	}
}

static int follow(struct export_run *run, struct follower *follower, int64_t interval_ms)
{
	int code = EXIT_YES;
	sigset_t caught;

	sigemptyset(&caught);
	if (output_is_file(run->request->output))
		catch_stop_signals(&caught);
	while (!stop_signal && (code = follow_round(run, interval_ms)) == EXIT_YES) {
		json_t *state = NULL;

		follower_wait(follower, interval_ms, &state);
		json_decref(state);
	}
	if (stop_signal) {
		export_unknown(run);
		/* Whoever sent the signal should see that it ended the process. */
		signal(stop_signal, SIG_DFL);
		sigprocmask(SIG_UNBLOCK, &caught, NULL);
		raise(stop_signal);
	}
	return code;
}

int export_follow(struct cli *cli, const struct export_request *request, int64_t interval_ms)
{
	struct export_run run = { .cli = cli, .request = request };
	struct follower *follower = NULL;
	struct error err;
	int code, r;

	if (cli->timeout_ms < 0)
		cli->timeout_ms = FOLLOW_TIMEOUT_MS;
	r = follower_new(cli, &follower, &err);
	code = r < 0 ? give_up(&run, r, &err) : follow(&run, follower, interval_ms);
	follower_free(follower);
	run_clear(&run);
	return code;
}
