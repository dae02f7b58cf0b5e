/* The hosts to answer for. Those that no program could tell apart are judged once. */
#pragma once

#include "client/codeobj/check/host.h"
#include "client/common/cli.h"
#include "client/common/host-groups.h"

struct fleet;

/* Asks the daemon, or reads --from. Returns an exit code, and sets *out in any case. */
int fleet_load(struct cli *cli, struct fleet **out);
void fleet_free(struct fleet *fleet);

size_t fleet_host_count(const struct fleet *fleet);

/* A buffer of struct target: the processor and xnack setting of each GPU, as the job sees it. */
const struct buffer *fleet_targets(const struct fleet *fleet);

/* A new array with the processor of every kind of GPU, in natural order. */
json_t *fleet_processors(const struct fleet *fleet);

/* Adds each host to @groups, and returns the exit code. For @report, see host_verdict(). */
int fleet_judge(const struct fleet *fleet, const struct program *program,
		struct part_report *report, struct host_groups *groups);
