/* What /proc says of a process. All of this can block. */
#pragma once

#include "daemon/monitor/jobs/job-id.h"

#include <stdint.h>
#include <sys/types.h>

struct proc_task {
	char name[64];
	uid_t uid; /* the real one; -1 if unknown */
	struct job_id job;
	uint64_t start_ticks; /* since boot. With the PID, it tells one process from all others */
	bool exiting;
	bool shares_pid_namespace; /* with the daemon */
};

/*
 * All of *task is about one process, even if its PID is reused meanwhile. Returns 0, -ESRCH if the
 * process has ended, -EACCES if it may be hidden from us, or another negative errno.
 */
int task_read(pid_t pid, struct proc_task *task);

/* Whether the process has been there for @age_us or longer. */
bool task_is_as_old_as(const struct proc_task *task, int64_t age_us);

/* Only root and the user of the process can see that. For others this is false. */
bool task_has_kfd_open(pid_t pid);

/* Whether PIDs mean to us what they mean to the driver, which they do not in a container. */
bool procfs_has_host_pids(void);

/* Whether the admin hides users' processes from each other. In doubt, yes. */
bool procfs_hides_processes(void);
