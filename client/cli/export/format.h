/* An export format is one file that defines a struct format, and one row in command/export.c. */
#pragma once

#include "client/common/cli.h"
#include "proto/model/inventory.h"

#include <errno.h>

struct format_options {
	const char *cores;
	bool constrain_devices, include_unsupported;
	int64_t expect;
};

struct format_input {
	const struct cli *cli;
	const struct format_options *options;
	const struct inventory *inventory; /* its GPUs are known */
};

struct format {
	const char *name;
	const char *options; /* the names of those that it alone takes, separated by spaces */
	const char *fields;  /* those that it reads of a GPU; see source_each_inventory() */
	bool node_names;     /* many hosts fit in one file, with NodeName= before each line */

	/*
	 * Adds whole lines for one host. Returns 0 or a negative errno, which is -ENOTSUP if the
	 * format cannot describe these GPUs correctly.
	 */
	int (*write)(const struct format_input *input, struct buffer *out, struct error *err);
	/* If this is set, it asks the daemon itself, and write() is only for saved inventories. */
	int (*write_live)(const struct cli *cli, struct buffer *out, struct error *err);

	/*
	 * A format that can say that all is well has the line that says so, and what to write once
	 * that is no longer known. @last is the inventory that was last exported, or NULL.
	 */
	const char *good_line;
	void (*write_unknown)(const struct inventory *last, struct buffer *out);

	/* If this is set, it adds a first line that makes readers drop the file after @time_ms. */
	void (*write_expiry)(int64_t time_ms, struct buffer *out);
};

extern const struct format cdi_format, htcondor_format, nfd_format, prometheus_format,
	slurm_gres_format, slurm_node_format;
