#include "client/cli/export/export.h"
#include "client/cli/commands.h"
#include "proto/util/text.h"

/* The scrape interval of Prometheus' sample configuration. */
#define INTERVAL_DEFAULT_MS 15000

static const struct format *const formats[] = {
	&slurm_gres_format, &slurm_node_format, &htcondor_format,
	&nfd_format,	    &prometheus_format, &cdi_format,
};

static struct format_options options;
static const char *output;
static bool follow;
static int64_t interval_ms;

static const struct option_spec option_specs[] = {
	{ "output", "FILE", "replace FILE, keeping its owner and mode", .text = &output },
	{ "follow", NULL, "keep running, and export again at each change", .flag = &follow },
	{ "interval", "SECONDS", "with --follow, also export this often",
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
		if (is_given(spec) && !text_has_word("output follow interval", " ", spec->name) &&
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

static int run(struct cli *cli)
{
	struct export_request request = { .options = &options };
	struct error err;
	int code;

	if (find_format(*cli->operands, &request.format, &err) < 0 ||
	    check_options(cli, request.format, &err) < 0)
		return cli_fail(-EINVAL, &err);
	request.output = output_open(output);
	if (!request.output)
		return EXIT_UNKNOWN;
	/* Only a format that can say that all is well needs renewing without a change. */
	if (!interval_ms)
		interval_ms = request.format->good_line ? INTERVAL_DEFAULT_MS : -1;
	if (follow)
		code = export_follow(cli, &request, interval_ms);
	else
		code = cli->from ? export_saved(cli, &request) : export_node(cli, &request);
	output_close(request.output);
	return code;
}

const struct command export_command = {
	"export",
	"FORMAT",
	"Describe the node to Slurm, HTCondor, Kubernetes, Prometheus or CDI",
	.takes = TAKES_DAEMON | TAKES_FROM,
	.options = option_specs,
	.run = run,
	.one_operand = true,
	.operand_hint = "to write a file, use --output; ",
};
