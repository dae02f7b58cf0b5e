/* The steps, in the order of the chain. Each may rely on those before it not having failed. */
#pragma once

#include "client/cli/doctor/finding.h"
#include "client/cli/doctor/situation.h"

#define RELOAD_DRIVER "sudo modprobe -r amdgpu && sudo modprobe amdgpu"

typedef void step_fn(const struct situation *situation, struct finding *out);

step_fn step_card, step_driver, step_device_files, step_groups, step_container, step_environment,
	step_runtime, step_health, step_program;
