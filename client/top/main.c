/* gpuinfo-cli runs this for "top", so that no other command has to load ncurses. */
#include "client/top/canvas.h"
#include "client/top/pages.h"
#include "client/top/terminal.h"
#include "proto/util/clock.h"
#include "proto/util/log.h"

#include <locale.h>

#define INTERVAL_MIN_MS 100
#define INTERVAL_MAX_MS 3600000

static int64_t interval_ms = 1000;
static const char *title;

/* Only a failure of the first round is an error. After that, the daemon may come and go. */
static int take_news(struct feed *feed, struct model *model, struct error *err)
{
	struct snapshot *snapshot = feed_take(feed);
	int r = 0;

	if (snapshot && snapshot->code < 0 && !model->time_ms)
		r = error_set(err, snapshot->code, "%s", snapshot->error.message);
	else if (snapshot)
		model_update(model, snapshot);
	snapshot_free(snapshot);
	return r;
}

/* Returns false at the key to quit. Each key acts on the screen that the one before it left. */
static bool take_keys(struct pages *pages)
{
	int key;

	while ((key = terminal_read_key()) >= 0) {
		if (!pages_press(pages, key))
			return false;
		pages_draw(pages);
	}
	return true;
}

static int show(struct feed *feed, struct error *err)
{
	struct model *model = model_new(interval_ms);
	struct pages *pages = pages_new(model, title);
	int r;

	canvas_init();
	while ((r = take_news(feed, model, err)) == 0) {
		int64_t wait_ms = model_expire(model, clock_now_ms());

		pages_draw(pages);
		if (!terminal_wait(feed_get_fd(feed), wait_ms) || !take_keys(pages))
			break;
	}
	pages_free(pages);
	model_free(model);
	return r;
}

static int run(struct cli *cli)
{
	struct feed *feed;
	struct error err;
	int r;

	if (interval_ms < INTERVAL_MIN_MS || interval_ms > INTERVAL_MAX_MS) {
		log_error("--interval takes from %g to %g seconds", INTERVAL_MIN_MS / 1000.0,
			  INTERVAL_MAX_MS / 1000.0);
		return EXIT_USAGE;
	}
	setlocale(LC_CTYPE, "");
	if (terminal_open(&err) < 0) {
		log_error("%s", err.message);
		return EXIT_USAGE;
	}
	/* The thread starts with the terminal's signals blocked, and so never takes one. */
	r = feed_new(cli, interval_ms, &feed, &err);
	if (r == 0) {
		r = show(feed, &err);
		feed_close(feed);
	}
	terminal_close();
	return r < 0 ? cli_fail(r, &err) : EXIT_YES;
}

int main(int argc, char **argv)
{
	static const struct option_spec options[] = {
		{ "interval", "SECONDS", "take readings this often (default 1)",
		  .seconds_ms = &interval_ms },
		{ "title", "TEXT", "show this in place of the host's name", .text = &title },
		{ 0 },
	};
	static const struct command top_command = {
		"top",
		.summary = "Watch the GPUs, their problems and their processes",
		.takes = TAKES_DAEMON,
		.options = options,
		.run = run,
		.takes_partial_health = true,
	};
	static const struct command *const commands[] = { &top_command, NULL };

	return cli_main(commands, argc, argv);
}
