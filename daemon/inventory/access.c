#include "daemon/inventory/access.h"

#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/wire/protocol.h"

void access_explain(const struct scan *scan, const char *path, const struct device_access *access,
		    size_t others, struct buffer *out)
{
	if (access->error == ENOENT) {
		buffer_printf(out,
			      "%s is missing; check udev or, in a container, pass in " KFD_DEVICE
			      " and /dev/dri",
			      path);
		return;
	}
	if (access->error != EPERM && access->error != EACCES) {
		buffer_printf(out, "cannot open %s: %s; see dmesg", path, strerror(access->error));
		return;
	}
	buffer_printf(out, "no permission on %s", path);
	if (others)
		buffer_printf(out, " and %zu more", others);
	if (access->error == EPERM)
		buffer_printf(out,
			      " (group '%s'): a device cgroup denies it; allow it in the "
			      "container's or the unit's device list",
			      access->group);
	else
		buffer_printf(out, " (%s); add %s user to the group '%s'", strerror(access->error),
			      scan->is_clients ? "this" : "gpuinfod's", access->group);
}

static json_t *new_refusal(const struct scan *scan, const char *code, const char *path,
			   const struct device_access *access, size_t others)
{
	struct buffer text = { 0 };
	json_t *problem;

	access_explain(scan, path, access, others, &text);
	problem = problem_new(code, "%s", buffer_text(&text));
	buffer_free(&text);
	return problem;
}

json_t *access_check_kfd(const struct scan *scan)
{
	bool missing = scan->kfd.error == ENOENT;

	if (!scan->kfd.error || (missing && !scan->has_topology))
		return NULL;
	return new_refusal(scan, missing ? PROBLEM_KFD_MISSING : PROBLEM_KFD_PERMISSION, KFD_DEVICE,
			   &scan->kfd, 0);
}

json_t *access_check_all(const struct scan *scan)
{
	json_t *problem = access_check_kfd(scan);
	size_t first = 0, count = 0;

	for (size_t i = json_array_size(scan->gpus); i--;) {
		if (scan->render_nodes[i].error == EACCES) {
			first = i;
			count++;
		}
	}
	if (problem || !count)
		return problem;
	return new_refusal(scan, PROBLEM_RENDER_PERMISSION,
			   json_get_text(json_array_get(scan->gpus, first), "render_node"),
			   &scan->render_nodes[first], count - 1);
}
