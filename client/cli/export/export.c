#include "client/cli/commands.h"
#include "client/cli/export/format.h"
#include "client/cli/export/node-names.h"
#include "client/common/follow.h"
#include "proto/util/file.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <poll.h>

/* The scrape interval of Prometheus' sample configuration. */
#define INTERVAL_DEFAULT_MS 15000

static const struct format *const formats[] = {
	&slurm_gres_format,
	&slurm_node_format,
	&nfd_format,
	&prometheus_format,
};

static struct export_options options;
static const char *output;
static bool follow;
static int64_t interval_ms;

static const struct option_spec option_specs[] = {
	{ "output", "FILE", "replace FILE in one step, or leave it alone", .text = &output },
	{ "follow", NULL, "keep running, and export again at each change", .flag = &follow },
	{ "interval", "SECONDS", "prometheus: time between exports with --follow",
	  .seconds_ms = &interval_ms },
	{ "cores", "socket|numa", "Slurm: add Cores=, with this as its socket",
	  .text = &options.cores },
	{ "constrain-devices", NULL, "Slurm: cgroup.conf has ConstrainDevices=yes",
	  .flag = &options.constrain_devices },
	{ "include-unsupported", NULL, "Slurm: offer GPUs unknown to the node's ROCm",
	  .flag = &options.include_unsupported },
	{ "expect", "N", "nfd: fewer usable physical GPUs is unhealthy", .count = &options.expect },
	{ 0 },
};

struct run {
	const struct format *format;
	struct buffer text;
	struct buffer printed; /* by --follow, last time */
	struct node_names nodes;
};

static int write_host(struct cli *cli, const struct host *host, struct run *run, struct error *err)
{
	struct subject subject = { cli, &options, host->inventory };
	struct buffer lines = { 0 };
	int r = inventory_require_known(host->inventory, err);

	if (r == 0)
		r = run->format->write(&subject, &lines, err);
	if (r == 0 && host->one_of_many)
		r = node_names_add(&run->nodes, host->inventory->hostname, &lines, err);
	else if (r == 0)
		buffer_add(&run->text, lines.data, lines.len);
	buffer_free(&lines);
	return r;
}

static int on_host(struct cli *cli, const struct host *host, void *data)
{
	struct run *run = data;
	struct error err;
	int r;

	if (host->one_of_many && !run->format->node_names) {
		log_error("the %s format describes one node; give --from one inventory",
			  run->format->name);
		return EXIT_USAGE;
	}
	cli->many_hosts = host->one_of_many;
	r = write_host(cli, host, run, &err);
	if (r == 0)
		return EXIT_YES;
	if (host->one_of_many)
		error_format(&err, "%.64s: %s", host->inventory->hostname, err.message);
	if (r != -EREFUSED)
		return cli_fail(r, &err);
	log_error("%s", err.message);
	return EXIT_NO;
}

static int compose(struct cli *cli, struct run *run)
{
	int code;

	run->text.len = 0;
	code = source_each_host(cli, run->format->fields, on_host, run);
	node_names_finish(&run->nodes, &run->text);
	return code;
}

static int deliver(struct run *run)
{
	const char *text = buffer_text(&run->text);
	int r = output ? file_replace(output, text, run->text.len) : 0;

	if (r < 0) {
		log_errno(r, "cannot replace %s", output);
		return EXIT_UNKNOWN;
	}
	if (!output && strcmp(text, buffer_text(&run->printed)) != 0) {
		cli_write(text, run->text.len);
		run->printed.len = 0;
		buffer_puts(&run->printed, text);
	}
	return EXIT_YES;
}

/* One bad host does not hide the others on a terminal, but a file is whole or untouched. */
static int export_once(struct cli *cli, struct run *run)
{
	int code = compose(cli, run);

	if (code == EXIT_YES || (code != EXIT_USAGE && !output))
		code = cli_worse(code, deliver(run));
	return code;
}

/* What is wrong with the node may pass, so only a mistake or a failed write ends --follow. */
static int on_change(struct cli *cli, const struct answer *answer UNUSED, void *data)
{
	int code = compose(cli, data);

	if (code == EXIT_YES)
		return deliver(data);
	return code == EXIT_USAGE ? code : EXIT_YES;
}

static int follow_clock(struct cli *cli, struct run *run)
{
	struct gpuinfo_client *client;
	struct error err;
	int code, r = source_connect(cli, &client, &err);

	if (r < 0)
		return cli_fail(r, &err);
	gpuinfo_client_close(client);
	while ((code = on_change(cli, NULL, run)) == EXIT_YES)
		poll(NULL, 0, interval_ms ? (int)interval_ms : INTERVAL_DEFAULT_MS);
	return code;
}

static int find_format(const char *name, const struct format **out, struct error *err)
{
	struct suggestion suggestion = { .typed = name ? name : "" };
	struct buffer names = { 0 };

	array_foreach(format, formats) {
		*out = *format;
		if (!strcasecmp((*format)->name, suggestion.typed))
			return 0;
	}
	array_foreach(format, formats) {
		suggestion_offer(&suggestion, (*format)->name);
		buffer_separate(&names, ", ");
		buffer_puts(&names, (*format)->name);
	}
	if (name)
		error_format(err, "unknown format '%.64s'%s; there are: %s", name,
			     suggestion_hint(&suggestion), buffer_text(&names));
	else
		error_format(err, "name a format: %s", buffer_text(&names));
	buffer_free(&names);
	return -EINVAL;
}

static bool is_given(const struct option_spec *spec)
{
	return (spec->flag && *spec->flag) || (spec->text && *spec->text) ||
	       (spec->count && *spec->count) || (spec->seconds_ms && *spec->seconds_ms);
}

static int check_options(const struct cli *cli, const struct format *format, struct error *err)
{
	for (const struct option_spec *spec = option_specs; spec->name; spec++)
		if (is_given(spec) && !text_has_word("output follow", " ", spec->name) &&
		    !text_has_word(format->options, " ", spec->name))
			return error_set(err, -EINVAL, "--%s does not apply to the %s format",
					 spec->name, format->name);
	if (follow && cli->from)
		return error_set(err, -EINVAL,
				 "--follow needs the daemon; saved inventories do not change");
	if (interval_ms && !follow)
		return error_set(err, -EINVAL, "--interval needs --follow");
	if (output && !*output)
		return error_set(err, -EINVAL, "--output needs a file name");
	return 0;
}

static int run_export(struct cli *cli)
{
	struct run run = { 0 };
	struct error err;
	int code;

	if (find_format(*cli->operands, &run.format, &err) < 0 ||
	    check_options(cli, run.format, &err) < 0)
		return cli_fail(-EINVAL, &err);
	if (output && !strcmp(output, "-"))
		output = NULL;
	if (!follow)
		code = export_once(cli, &run);
	else if (run.format->polled)
		code = follow_clock(cli, &run);
	else
		code = follow_changes(cli, on_change, &run);
	buffer_free(&run.text);
	buffer_free(&run.printed);
	return code;
}

const struct command export_command = {
	"export",
	"FORMAT",
	"Describe the node as slurm-gres, slurm-node, nfd or prometheus",
	.takes = TAKES_DAEMON | TAKES_FROM,
	.options = option_specs,
	.run = run_export,
	.one_operand = true,
	.operand_hint = "to write a file, use --output; ",
};
