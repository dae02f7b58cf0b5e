/* An export format is one file that defines a struct format, and one row in export.c. */
#pragma once

#include "client/common/cli.h"
#include "proto/model/inventory.h"

#include <errno.h>

/* The GPUs are known, and the format cannot describe them correctly. The exit code is 1. */
#define EREFUSED EDOM

struct export_options {
	const char *cores;
	bool constrain_devices, include_unsupported;
	int64_t expect;
};

struct subject {
	struct cli *cli;
	const struct export_options *options;
	const struct inventory *inventory; /* its GPUs are known */
};

struct format {
	const char *name;
	const char *options; /* those that it takes besides --output and --follow, separated by
				spaces */

	/* Adds whole lines for one host. Returns 0 or a negative errno. */
	int (*write)(const struct subject *subject, struct buffer *out, struct error *err);

	const char *fields; /* that it reads of a GPU; see source_each_host() */
	bool node_names;    /* many hosts fit in one file, with NodeName= before each line */
	bool polled;	    /* it changes without an event, so --follow goes by the clock */
};

extern const struct format nfd_format, prometheus_format, slurm_gres_format, slurm_node_format;
