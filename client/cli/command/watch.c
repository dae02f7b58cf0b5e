#include "client/cli/commands.h"
#include "client/cli/follower.h"
#include "client/cli/when.h"
#include "client/common/display.h"
#include "client/common/paragraph.h"
#include "proto/util/json.h"
#include "proto/util/times.h"

static void print(struct cli *cli, const json_t *state)
{
	const json_t *healthy = json_object_get(state, "healthy"), *problem;
	struct error line;
	size_t i;

	when_add_local(&cli->out, time_now_ms());
	buffer_printf(&cli->out, " generation %lld, GPUs: %lld, %s\n",
		      json_get_int(state, "generation", 0), json_get_int(state, "gpu_count", 0),
		      !healthy		      ? "health not known yet"
		      : json_is_true(healthy) ? "healthy"
					      : "unhealthy");
	json_array_foreach(json_object_get(state, "problems"), i, problem)
		paragraph_add(&cli->out, "  ", display_format_problem(problem, &line), 4);
}

static int on_change(struct cli *cli, const json_t *state, void *data UNUSED)
{
	display_result(cli, &(struct display){ .print = print }, state);
	return EXIT_YES;
}

static int run(struct cli *cli)
{
	return follower_run(cli, on_change, NULL);
}

const struct command watch_command = {
	"watch",
	.summary = "Print the node's state now and at each change",
	.takes = TAKES_JSON | TAKES_DAEMON,
	.run = run,
};
