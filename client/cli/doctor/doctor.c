/* The command: walks the chain until a step fails, and prints what each step found. */
#include "client/cli/commands.h"
#include "client/cli/doctor/host-settings.h"
#include "client/cli/doctor/redact.h"
#include "client/cli/doctor/steps.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdlib.h>

#define LINE_FORMAT "%-8s %-12s "

static const struct {
	const char *name;
	step_fn *run;
} chain[] = {
	{ "card", step_card },
	{ "driver", step_driver },
	{ "devices", step_device_files },
	{ "groups", step_groups },
	{ "container", step_container },
	{ "environment", step_environment },
	{ "runtime", step_runtime },
	{ "health", step_health },
	{ "program", step_program },
};

static const struct {
	const char *name;
	int code;
} statuses[] = {
	[STATUS_OK] = { "ok", EXIT_YES },	    [STATUS_WARNING] = { "warning", EXIT_YES },
	[STATUS_SKIPPED] = { "skipped", EXIT_YES }, [STATUS_UNKNOWN] = { "unknown", EXIT_UNKNOWN },
	[STATUS_FAILED] = { "failed", EXIT_NO },
};

static const struct {
	const char *name, *sentence;
} verdicts[] = {
	[EXIT_YES] = { "yes", "A program started here would get a GPU." },
	[EXIT_NO] = { "no", "A program started here would get no working GPU." },
	[EXIT_UNKNOWN] = { "unknown",
			   "It is not known whether a program started here would get a GPU." },
};

/* Adds an object to @steps for each step, and returns the exit code. */
static int walk_chain(const struct situation *situation, json_t *steps)
{
	int code = EXIT_YES;

	array_foreach(step, chain) {
		struct finding finding = { 0 };
		json_t *entry;

		if (step->run == step_program && !situation->path)
			continue;
		if (code == EXIT_NO)
			finding_add(&finding, STATUS_SKIPPED, "an earlier step failed");
		else
			step->run(situation, &finding);
		code = cli_worse(code, statuses[finding.status].code);
		entry = json_pack("{ss ss so}", "name", step->name, "status",
				  statuses[finding.status].name, "text",
				  redact(buffer_text(&finding.text), situation->path));
		if (finding.command.len)
			json_put(entry, "command", json_text(buffer_text(&finding.command)));
		json_array_append_new(steps, entry);
		finding_free(&finding);
	}
	return code;
}

static void print_line(struct buffer *out, const char *status, const char *name, const char *lead,
		       const char *text)
{
	buffer_printf(out, LINE_FORMAT "%s", status, name, lead);
	text_add_printable(out, text);
	buffer_putc(out, '\n');
}

static void print_text(struct buffer *out, const json_t *report, int code)
{
	const json_t *advice = json_object_get(report, "advice"), *item;
	size_t i;

	buffer_puts(out, PACKAGE_STRING " doctor\n");
	json_array_foreach(json_object_get(report, "steps"), i, item) {
		print_line(out, json_get_text(item, "status"), json_get_text(item, "name"), "",
			   json_get_text(item, "text"));
		if (json_get_text(item, "command"))
			print_line(out, "", "", "Run: ", json_get_text(item, "command"));
	}
	json_array_foreach(advice, i, item)
		print_line(out, "advice", "host", "", json_string_value(item));
	if (advice && !json_array_size(advice))
		print_line(out, "ok", "host", "",
			   "the settings that were checked are as AMD advises");
	buffer_printf(out, "%s\n", verdicts[code].sentence);
}

static int examine(struct cli *cli, const struct situation *situation)
{
	json_t *report = json_pack("{ss s[]}", "version", PACKAGE_VERSION, "steps");
	int code = walk_chain(situation, json_object_get(report, "steps"));

	json_put(report, "advice", host_settings_advise(situation->inventory));
	json_put(report, "verdict", json_string(verdicts[code].name));
	if (cli->json) {
		buffer_add_json(&cli->out, report);
		buffer_putc(&cli->out, '\n');
	} else {
		print_text(&cli->out, report, code);
	}
	json_decref(report);
	return code;
}

static int fail(int code, struct error *err)
{
	json_t *message = redact(err->message, NULL);

	error_format(err, "%s", json_string_value(message));
	json_decref(message);
	return cli_fail(code, err);
}

static int run(struct cli *cli)
{
	/* The paths in the answer of `check` then start with this one, and are easily hidden. */
	char *path = *cli->operands ? realpath(*cli->operands, NULL) : NULL;
	struct situation situation;
	struct error err;
	int code, r;

	if (*cli->operands && !path) {
		log_errno(-errno, "cannot use the path that was given");
		return EXIT_UNKNOWN;
	}
	r = situation_init(&situation, cli, path, &err);
	code = r < 0 ? fail(r, &err) : examine(cli, &situation);
	situation_free(&situation);
	free(path);
	return code;
}

const struct command doctor_command = {
	"doctor",
	"[PATH]",
	"Say why a program would see no GPU, and what to do",
	.takes = TAKES_JSON | TAKES_DAEMON,
	.run = run,
	.one_operand = true,
};
