/* The ways to run an export. Each returns the exit code. */
#pragma once

#include "client/cli/export/format.h"
#include "client/cli/export/output.h"

struct export_request {
	const struct format *format;
	const struct format_options *options;
	struct output *output;
};

/* Exports the saved inventories of --from. */
int export_saved(struct cli *cli, const struct export_request *request);

/* Exports this node once. */
int export_node(struct cli *cli, const struct export_request *request);

/*
 * Exports this node at each change and, unless @interval_ms is negative, that often. Only a signal
 * or a failed write ends it.
 */
int export_follow(struct cli *cli, const struct export_request *request, int64_t interval_ms);
