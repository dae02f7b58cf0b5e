#include "client/cli/commands.h"
#include "client/cli/follower.h"
#include "client/cli/gpu-list.h"
#include "client/cli/when.h"
#include "client/common/csv.h"
#include "client/common/display.h"
#include "client/common/source.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <errno.h>
#include <unistd.h>

/* The most that the daemon gives at once. */
#define EVENTS_MAX 10000
#define CSV_COLUMNS "time,kind,severity,code,gpus,pci_address,uid,message"

static const char *since;
static json_t *gpu;
static int64_t limit = -1;
static bool follow;

static void add_word(struct buffer *line, const json_t *event, const char *key)
{
	if (json_get_text(event, key))
		buffer_printf(line, " %s", json_get_text(event, key));
}

/* An event is never folded, so that grep finds the whole of it. */
static void print_event(struct cli *cli, const json_t *event)
{
	const json_t *gpus = json_object_get(event, "gpus");
	struct buffer line = { 0 };

	when_add_member(&line, event, "time");
	add_word(&line, event, "kind");
	add_word(&line, event, "severity");
	add_word(&line, event, "code");
	if (json_array_size(gpus)) {
		buffer_puts(&line, json_array_size(gpus) > 1 ? " on GPUs " : " on GPU ");
		buffer_add_json_ranges(&line, gpus);
	}
	if (json_object_get(event, "uid"))
		buffer_printf(&line, " (by uid %lld)", json_get_int(event, "uid", 0));
	buffer_putc(&line, ':');
	add_word(&line, event, "message");
	text_add_printable(&cli->out, buffer_text(&line));
	buffer_putc(&cli->out, '\n');
	buffer_free(&line);
}

static void print(struct cli *cli, const json_t *result)
{
	const json_t *events = json_object_get(result, "events"), *event;
	size_t i;

	json_array_foreach(events, i, event)
		print_event(cli, event);
	if (!json_array_size(events) && !follow && isatty(STDOUT_FILENO))
		display_note(cli, "no events");
}

static void show(struct cli *cli, const json_t *result)
{
	static const struct display display = { print, .columns = CSV_COLUMNS, .list = "events" };
	const json_t *event;
	size_t i;

	/* A stream has no end, so there each event is a document of its own. */
	if (follow && cli->json)
		json_array_foreach(json_object_get(result, "events"), i, event)
			display_result(cli, &display, event);
	else
		display_result(cli, &display, result);
	if (json_get_bool(result, "truncated") && limit < 0)
		display_note(cli, "older events are left out; raise --limit, or narrow the search "
				  "with --since or --gpu");
}

/* Even then the latest event is asked for, to learn where the new ones begin. */
static bool shows_only_new(void)
{
	return follow && limit == 0;
}

/* Shows what @params ask for, and changes them to ask for what comes after that. */
static int show_next(struct cli *cli, json_t *params, struct error *err)
{
	bool first = !json_object_get(params, "after");
	const json_t *events, *last;
	json_t *result;
	int r = source_call(cli, "events", params, &result, err);

	if (r < 0)
		return r;
	if (first && cli->csv)
		csv_add_headings(&cli->out, CSV_COLUMNS);
	if (!first || !shows_only_new())
		show(cli, result);
	events = json_object_get(result, "events");
	last = json_array_get(events, json_array_size(events) - 1);
	if (last || first)
		json_put(params, "after", json_integer(json_get_int(last, "id", 0)));
	json_put(params, "limit", json_integer(EVENTS_MAX));
	json_decref(result);
	return 0;
}

/* If the daemon has gone meanwhile, the state that it sends on its return makes us ask again. */
static int on_change(struct cli *cli, const json_t *state UNUSED, void *params)
{
	struct error err;

	if (show_next(cli, params, &err) < 0)
		log_warning("%s", err.message);
	return EXIT_YES;
}

static int run(struct cli *cli)
{
	json_t *params = json_object();
	struct error err;
	int code, r = when_put_since(params, since, &err);

	json_put(params, "limit", limit < 0 ? NULL : json_integer(shows_only_new() ? 1 : limit));
	if (r == 0)
		r = gpu_list_put_one(params, gpu, true, &err);
	if (r == 0)
		r = show_next(cli, params, &err);
	cli_flush(cli);
	code = r < 0 ? cli_fail(r, &err) : follow ? follower_run(cli, on_change, params) : EXIT_YES;
	json_decref(params);
	return code;
}

const struct command events_command = {
	"events",
	.summary = "List what has happened to the GPUs, also before this boot",
	.takes = TAKES_JSON | TAKES_CSV | TAKES_DAEMON,
	.options =
		(const struct option_spec[]){
			{ "since", "TIME", "only from, say, 12h ago or 2027-01-02 on",
			  .text = &since },
			{ "gpu", "GPU", "only those of this index or PCI address", .list = &gpu },
			{ "limit", "N", "only the latest N (default 1000)", .count = &limit },
			{ "follow", NULL, "keep running, and print each new event",
			  .flag = &follow },
			{ 0 },
		},
	.run = run,
};
