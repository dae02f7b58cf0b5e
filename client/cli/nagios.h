/* The node's health as a plugin for Nagios, Icinga and their like reports it. */
#pragma once

#include "client/common/cli.h"

/* Prints one status line, and returns a plugin's exit code. @expect may be 0. */
int nagios_report_health(struct cli *cli, const json_t *params, int64_t expect);
