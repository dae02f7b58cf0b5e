#include "daemon/monitor/jobs/privacy.h"

#include "daemon/monitor/jobs/procfs.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"

void permission_find(const struct caller *caller, bool private, struct permission *permission)
{
	bool is_root = caller->peer.uid == 0;
	struct proc_task task;

	*permission = (struct permission){ .scope = MAY_KNOW_OWN_JOB, .uid = caller->peer.uid };
	/* The process that connected may have passed the socket on, and its PID been reused. */
	if (task_read(caller->peer.pid, &task) < 0 ||
	    !task_is_as_old_as(&task, clock_now_us() - caller->connected_us))
		return;
	permission->job = task.job;
	if (task.shares_pid_namespace && (is_root || !(private || procfs_hides_processes())))
		permission->scope = MAY_KNOW_ALL;
	/* Containers that have nothing to do with each other often run under the same uid. */
	else if (task.shares_pid_namespace || !(is_root || job_id_is_container(&task.job)))
		permission->scope = MAY_KNOW_OWN;
}

static bool may_know(const struct permission *permission, const json_t *process)
{
	const json_t *job = json_object_get(process, "job");

	if (json_get_int(process, "uid", -1) != permission->uid)
		return false;
	if (permission->scope == MAY_KNOW_OWN)
		return true;
	return permission->job.kind ? json_is(job, "kind", permission->job.kind) &&
					      json_is(job, "id", permission->job.id)
				    : !job;
}

json_t *permission_filter_processes(const struct permission *permission, const json_t *processes)
{
	static const char *const public_keys[] = { "pid", "ended", "gpus", NULL };
	json_t *filtered, *process;
	size_t i;

	if (permission->scope == MAY_KNOW_ALL)
		return json_incref((json_t *)processes);
	filtered = json_array();
	json_array_foreach(processes, i, process)
		json_array_append_new(
			filtered, may_know(permission, process)
					  ? json_incref(process)
					  : json_copy_members(json_object(), process, public_keys));
	return filtered;
}
