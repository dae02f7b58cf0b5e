#include "daemon/monitor/jobs/owner.h"

#include "proto/util/clock.h"
#include "proto/util/json.h"
#include "proto/util/times.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/stat.h>

/* A file's time comes from a clock that runs some ticks behind. */
#define FILE_TIME_SLACK_MS 50

/* sysfs stamps a folder with the time of day when it is first looked at. */
static bool is_older_than_folder(const struct proc_task *task, int dir)
{
	struct stat status;
	int64_t stamp_ms;

	if (fstat(dir, &status) < 0)
		return false;
	stamp_ms = (int64_t)status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
	return task_is_as_old_as(task, (time_now_ms() - stamp_ms - FILE_TIME_SLACK_MS) * US_PER_MS);
}

/*
 * A folder stays for as long as any child holds the process's /dev/kfd, and its PID may be reused
 * meanwhile. A process that seems younger than the folder may be such a newcomer, but it looks the
 * same if the clock has been set forward since. Unless it is seen to use the driver, which of the
 * two it is cannot be told, and the owner stays unknown.
 */
static bool may_have_reused_pid(const struct proc_task *task, pid_t pid, int dir)
{
	return !is_older_than_folder(task, dir) && !task_has_kfd_open(pid);
}

/* As a job is torn down, less can be found out about it than was known before. */
static void keep_job(struct proc_task *task, const struct job_id *before)
{
	/* An exiting process leaves its v1 cgroups, and seems to be in the scheduler's unit. */
	bool left_cgroups = task->exiting && (!task->job.kind || job_id_is_unit(&task->job));
	bool lost_number = *before->sluid && !strcmp(task->job.id, before->sluid);

	if (left_cgroups || lost_number)
		task->job = *before;
}

int owner_update(struct owner *owner, pid_t pid, int dir)
{
	bool known = owner->state == OWNER_KNOWN;
	struct proc_task task;
	int r = owner->state == OWNER_ENDED ? -ESRCH : task_read(pid, &task);

	if (r == 0 && known && task.start_ticks != owner->task.start_ticks)
		r = -ESRCH;
	if (r == -ESRCH)
		owner->state = OWNER_ENDED;
	if (r == 0 && task.uid != (uid_t)-1 && (known || !may_have_reused_pid(&task, pid, dir))) {
		keep_job(&task, &owner->task.job);
		*owner = (struct owner){ OWNER_KNOWN, task };
	}
	return r == -EMFILE || r == -ENFILE || r == -ENOMEM ? r : 0;
}

/* A new reference, or NULL for a user without a name. */
static json_t *find_user_name(json_t *user_names, uid_t uid)
{
	struct passwd entry, *found = NULL;
	char key[16], strings[16384];
	json_t *name;

	snprintf(key, sizeof(key), "%u", (unsigned int)uid);
	if (!json_object_get(user_names, key)) {
		getpwuid_r(uid, &entry, strings, sizeof(strings), &found);
		json_put(user_names, key, found ? json_text(found->pw_name) : json_null());
	}
	name = json_object_get(user_names, key);
	/* The cache stays with this thread, so it shares no value with the result. */
	return json_is_string(name) ? json_copy(name) : NULL;
}

void owner_describe(const struct owner *owner, json_t *user_names, json_t *process)
{
	const struct proc_task *task = &owner->task;
	json_t *job;

	if (owner->state == OWNER_ENDED)
		json_put(process, "ended", json_true());
	if (owner->state != OWNER_KNOWN)
		return;
	json_put(process, "name", json_text(task->name));
	json_put(process, "uid", json_integer(task->uid));
	json_put(process, "user", find_user_name(user_names, task->uid));
	if (!task->job.kind)
		return;
	job = json_object();
	json_put(job, "kind", json_string(task->job.kind));
	json_put(job, "id", json_text(task->job.id));
	json_put(job, "sluid", *task->job.sluid ? json_string(task->job.sluid) : NULL);
	json_put(process, "job", job);
}
