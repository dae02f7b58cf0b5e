/* The stand-ins for ROCm's tools. Each adds its output to cli->out, and returns its exit code. */
#pragma once

#include "client/common/cli.h"

typedef int tool_fn(struct cli *cli, int argc, char **argv);

tool_fn enumerator_run, offload_arch_run, rocminfo_run;
