/* Do the owners and modes of the device files let this user open them? */
#include "client/cli/doctor/steps.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define GROUP_READS_AND_WRITES (S_IRGRP | S_IWGRP)
#define GROUP_NAME_MAX 64

/* A missing file, and one that a device cgroup denies, are for other steps. */
static bool is_refused(const struct device *device)
{
	return device->error && device->error != ENOENT && device->error != EPERM;
}

/* The number stands in for a name that is unknown, is the user's own, or is unfit for a shell. */
static const char *name_group(gid_t gid, char name[GROUP_NAME_MAX])
{
	const struct passwd *user = getpwuid(getuid());
	const struct group *group = getgrgid(gid);

	if (group && !(user && !strcmp(user->pw_name, group->gr_name)) &&
	    !group->gr_name[strspn(group->gr_name, "abcdefghijklmnopqrstuvwxyz0123456789_-")])
		snprintf(name, GROUP_NAME_MAX, "%s", group->gr_name);
	else
		snprintf(name, GROUP_NAME_MAX, "%u", gid);
	return name;
}

/* Whether the next login would have the group. */
static bool is_listed_in(gid_t gid)
{
	const struct passwd *user = getpwuid(getuid());
	gid_t *groups = xcalloc(NGROUPS_MAX, sizeof(*groups));
	int count = NGROUPS_MAX;
	bool listed = false;

	if (user && getgrouplist(user->pw_name, user->pw_gid, groups, &count) >= 0)
		for (int i = 0; i < count; i++)
			listed |= groups[i] == gid;
	free(groups);
	return listed;
}

static bool has_group(gid_t gid)
{
	return gid == getgid() || group_member(gid);
}

/* Adds each group that is needed, once. /dev/kfd and the render nodes may have different ones. */
static void add_needed_groups(const struct situation *situation, struct buffer *command)
{
	const struct device *end = situation->devices + situation->device_count;
	struct buffer names = { 0 };
	char name[GROUP_NAME_MAX];

	for (const struct device *device = situation->devices; device < end; device++) {
		if (!is_refused(device) || !device->group ||
		    text_has_word(buffer_text(&names), ",", name_group(device->group, name)))
			continue;
		buffer_separate(&names, ",");
		buffer_puts(&names, name);
		/* The container may know the group by another name than the host does. */
		if (situation->in_container)
			buffer_printf(command, " --group-add %u", device->group);
	}
	if (!situation->in_container)
		buffer_printf(command, " %s", buffer_text(&names));
	buffer_free(&names);
}

static void explain_refusal(const struct situation *situation, const struct device *device,
			    struct finding *out)
{
	char group[GROUP_NAME_MAX];

	name_group(device->group, group);
	finding_add(out, STATUS_FAILED, "cannot open %s (%s): ", device->path,
		    strerror(device->error));
	if (device->error != EACCES) {
		buffer_puts(&out->text, "that is not for want of a group");
		buffer_puts(&out->command, "sudo dmesg | tail");
	} else if (!device->group ||
		   (device->mode & GROUP_READS_AND_WRITES) != GROUP_READS_AND_WRITES) {
		buffer_puts(&out->text, "udev has not opened it to a group of users");
		buffer_puts(&out->command, "sudo chgrp render /dev/kfd /dev/dri/renderD* && "
					   "sudo chmod g+rw /dev/kfd /dev/dri/renderD*");
	} else if (has_group(device->group)) {
		buffer_printf(&out->text,
			      "this process has its group %s, so SELinux or AppArmor refuses it",
			      group);
		buffer_puts(&out->command, situation->in_container
						   ? "sudo setsebool -P container_use_devices on"
						   : "sudo dmesg | grep -i denied");
	} else if (situation->in_container) {
		buffer_printf(&out->text,
			      "the container lacks its group %u (with rootless podman, use "
			      "--group-add keep-groups)",
			      device->group);
		buffer_puts(&out->command, "docker run --device /dev/kfd --device /dev/dri");
		add_needed_groups(situation, &out->command);
		buffer_puts(&out->command, " IMAGE");
	} else if (is_listed_in(device->group)) {
		buffer_printf(
			&out->text,
			"this user was added to its group %s, but has not logged in again since",
			group);
		buffer_printf(&out->command, "newgrp %s", group);
	} else {
		buffer_printf(&out->text,
			      "this user is not in its group %s; join that, and log in again",
			      group);
		buffer_puts(&out->command, "sudo usermod -aG");
		add_needed_groups(situation, &out->command);
		buffer_puts(&out->command, " \"$USER\"");
	}
}

/* One render node that is refused stops the runtime, even if there are others. */
void step_groups(const struct situation *situation, struct finding *out)
{
	for (size_t i = 0; i < situation->device_count; i++) {
		if (is_refused(&situation->devices[i])) {
			explain_refusal(situation, &situation->devices[i], out);
			return;
		}
	}
	finding_add(out, STATUS_OK, "the files' permissions let this user in");
}
