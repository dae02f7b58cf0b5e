/*
 * The GPUs to offer to Slurm, in Slurm's order, if a job will see the ones that it is given.
 *
 * Slurm numbers its devices type by type, and sets ROCR_VISIBLE_DEVICES to those numbers. The
 * runtime takes them for positions among all the KFD nodes that the job can open, usable or not.
 * With ConstrainDevices, Slurm hides the other devices of gres.conf and counts from 0 instead.
 */
#pragma once

#include "client/cli/export/format.h"
#include "client/cli/export/names.h"

/* Both Slurm formats take these, so that one set of options makes a matching pair. */
#define SLURM_OPTIONS "cores constrain-devices include-unsupported"

struct slurm_device {
	const struct gpu *gpu;
	char type[NAME_LENGTH_MAX + 1];
};

struct slurm_devices {
	struct slurm_device *items;
	size_t count;
};

/* Returns 0, or a negative errno with what to set. The caller frees out->items with free(). */
int slurm_devices_list(const struct format_input *input, struct slurm_devices *out,
		       struct error *err);
