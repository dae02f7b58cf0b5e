/* gpuinfo-cli's commands, each in its own file under command/. */
#pragma once

#include "client/common/cli.h"

extern const struct command arch_command, clear_command, diff_command, doctor_command,
	events_command, export_command, fields_command, health_command, jobs_command, match_command,
	pick_command, ps_command, query_command, status_command, topology_command, watch_command;
