/* Two steps: do the device files exist, and does a container or a job let this process use them? */
#include "client/cli/doctor/steps.h"

#include <errno.h>
#include <stdlib.h>

static void cure_container(const struct situation *situation, struct finding *out)
{
	finding_add(out, STATUS_FAILED, "start the container again with the GPUs passed in");
	buffer_printf(&out->command, "docker run --device %s%s IMAGE", situation->devices->path,
		      situation->in_wsl ? "" : " --device /dev/dri");
}

void step_device_files(const struct situation *situation, struct finding *out)
{
	const struct device *shared = situation->devices;
	size_t nodes = situation->device_count - 1;
	size_t missing = situation_count_render_nodes(situation, ENOENT);

	if (shared->error == ENOENT) {
		finding_add(out, STATUS_FAILED, "%s is missing", shared->path);
	} else if (nodes && missing == nodes) {
		finding_add(out, STATUS_FAILED, "/dev/dri has no render node of these GPUs");
	} else {
		finding_add(out, STATUS_OK, "%s", shared->path);
		if (nodes)
			buffer_printf(&out->text, " and %zu render node%s", nodes - missing,
				      nodes - missing == 1 ? "" : "s");
		if (!missing || situation->in_container)
			return;
		finding_add(out, STATUS_WARNING, "missing:");
		for (size_t i = 1; i < situation->device_count; i++)
			if (situation->devices[i].error == ENOENT)
				buffer_printf(&out->text, " %s", situation->devices[i].path);
	}
	/* On a host the kernel makes these files, when the driver loads. */
	if (situation->in_container)
		cure_container(situation, out);
	else
		buffer_puts(&out->command, RELOAD_DRIVER);
}

/* A device cgroup is what refuses with EPERM, and what hides a GPU's properties. */
static void cure_cgroup(const struct situation *situation, struct finding *out)
{
	if (getenv("SLURM_JOB_ID")) {
		finding_add(out, STATUS_FAILED, "this Slurm job was given no GPU");
		buffer_puts(&out->command, "srun --gres=gpu:1 --pty bash");
	} else if (situation->in_container) {
		cure_container(situation, out);
	} else {
		finding_add(out, STATUS_FAILED, "allow them in the systemd unit that this runs in");
		buffer_puts(&out->command, "sudo systemctl set-property UNIT "
					   "DeviceAllow='char-kfd rw' DeviceAllow='char-drm rw'");
	}
}

void step_container(const struct situation *situation, struct finding *out)
{
	const struct device *shared = situation->devices;
	size_t all = situation->inventory->gpu_count;
	size_t open = situation->in_wsl ? all : situation_count_render_nodes(situation, 0);
	size_t denied = situation_count_render_nodes(situation, EPERM);
	bool undescribed = all > situation->device_count - 1 && !situation->in_wsl;

	if (shared->error) {
		finding_add(out, STATUS_FAILED, "a device cgroup denies %s", shared->path);
		cure_cgroup(situation, out);
	} else if (all && !open) {
		finding_add(out, STATUS_FAILED, "a device cgroup denies every GPU's render node");
		cure_cgroup(situation, out);
	} else if (open < all && (situation->in_container || denied || undescribed)) {
		finding_add(out, STATUS_OK, "this process is given %zu of the %zu GPUs", open, all);
	} else {
		finding_add(out, STATUS_OK,
			    situation->in_container ? "every GPU is passed in"
						    : "none, and no device cgroup denies a GPU");
	}
}
