#include "daemon/monitor/jobs/procfs.h"

#include "daemon/sysfs.h"
#include "proto/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* The kernel gives its first PID namespace a fixed number. */
#define HOST_PID_NAMESPACE "pid:[4026531836]"
#define PF_EXITING 0x4

/* The descriptor stays with this process: once it is gone, nothing can be read through it. */
static int open_process(pid_t pid)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d", (int)pid);
	return sysfs_open_dir(AT_FDCWD, path);
}

/* The step's slurmstepd sits in the cgroup step_S/slurm, and has the job's number in its title. */
static void find_slurm_number(const char *cgroup, struct job_id *job)
{
	const char *step = strstr(strstr(cgroup, job->sluid), "/");
	char path[PATH_MAX], text[SYSFS_PAGE], number[16];
	int dir;

	if (!step)
		return;
	snprintf(path, sizeof(path), "/sys/fs/cgroup%.*s/slurm/cgroup.procs",
		 (int)(step + 1 + strcspn(step + 1, "/\n") - cgroup), cgroup);
	if (sysfs_read(AT_FDCWD, path, text, sizeof(text)) <= 0)
		return;
	for (char *next = text; *next && !strcmp(job->id, job->sluid); next += *next != '\0') {
		char title[64];

		dir = open_process((pid_t)strtol(next, &next, 10));
		if (dir >= 0 && sysfs_read(dir, "cmdline", title, sizeof(title)) > 0 &&
		    sscanf(title, "slurmstepd: [%10[0-9]", number) == 1)
			stpcpy(job->id, number);
		sysfs_close(dir);
	}
}

static void parse_cgroups(const char *text, struct proc_task *task)
{
	const char *path = job_id_from_cgroups(text, &task->job);

	if (*task->job.sluid)
		find_slurm_number(path, &task->job);
}

/* The kernel escapes line breaks in the name, so a process cannot forge these lines. */
static void parse_status(const char *text, struct proc_task *task)
{
	const char *uids = strstr(text, "\nUid:\t"), *pids = strstr(text, "\nNSpid:\t");

	task->uid = uids ? (uid_t)strtoul(strchr(uids, '\t'), NULL, 10) : (uid_t)-1;
	/* There is one PID for our namespace, and one more for each below it. */
	if (pids)
		task->shares_pid_namespace = *strpbrk(strchr(pids, '\t') + 1, "\t\n") == '\n';
}

/* /proc has a folder for each thread too, and a thread can get the number of an ended process. */
static bool is_thread_of_another(const char *status, pid_t pid)
{
	const char *group = strstr(status, "\nTgid:\t");

	return group && strtol(strchr(group, '\t'), NULL, 10) != pid;
}

/* The name is not escaped here, and may hold parentheses of its own. */
static int parse_stat(const char *text, struct proc_task *task)
{
	const char *name = strchr(text, '('), *rest = strrchr(text, ')');
	enum {
		STATE = 3,
		FLAGS = 9,
		THREADS = 20,
		START = 22
	}; /* as proc(5) numbers them */
	const char *fields[START + 1];
	size_t len;

	if (!name || !rest || rest < name)
		return -EBADMSG;
	snprintf(task->name, sizeof(task->name), "%.*s", (int)(rest - name - 1), name + 1);
	rest++;
	for (int i = STATE; i <= START; i++) {
		fields[i] = text_next_word(&rest, " ", &len);
		if (!fields[i])
			return -EBADMSG;
	}
	task->exiting = strtoul(fields[FLAGS], NULL, 10) & PF_EXITING;
	task->start_ticks = strtoull(fields[START], NULL, 10);
	/* The first thread is a zombie from when it exits, while the others may run on. */
	return strchr("ZX", *fields[STATE]) && strtol(fields[THREADS], NULL, 10) <= 1 ? -ESRCH : 0;
}

/* stat comes last, so that it tells whether the process had begun to exit during the others. */
static int read_files(int dir, pid_t pid, struct proc_task *task, struct buffer *text)
{
	int r = sysfs_read_all(dir, "status", text);

	if (r < 0)
		return r;
	buffer_putc(text, '\n');
	if (is_thread_of_another(buffer_text(text), pid))
		return -ESRCH;
	parse_status(buffer_text(text), task);
	r = sysfs_read_all(dir, "cgroup", text);
	if (r < 0)
		return r;
	parse_cgroups(buffer_text(text), task);
	r = sysfs_read_all(dir, "stat", text);
	return r < 0 ? r : parse_stat(buffer_text(text), task);
}

int task_read(pid_t pid, struct proc_task *task)
{
	struct buffer text = { 0 };
	int dir = open_process(pid), r;

	*task = (struct proc_task){ 0 };
	r = dir < 0 ? dir : read_files(dir, pid, task, &text);
	sysfs_close(dir);
	buffer_free(&text);
	if (r != -ENOENT)
		return r;
	/* With hidepid, a process of another user seems not to be there, and so does init. */
	dir = open_process(1);
	sysfs_close(dir);
	return dir < 0 ? -EACCES : -ESRCH;
}

bool task_is_as_old_as(const struct proc_task *task, int64_t age_us)
{
	struct timespec now;
	double start_us = 1e6 * (double)task->start_ticks / (double)sysconf(_SC_CLK_TCK);

	clock_gettime(CLOCK_BOOTTIME, &now);
	return 1e6 * (double)now.tv_sec + (double)now.tv_nsec / 1e3 - start_us >= (double)age_us;
}

bool task_has_kfd_open(pid_t pid)
{
	char path[48];
	unsigned int *fds;
	bool found = false;
	int count;

	snprintf(path, sizeof(path), "/proc/%d/fd", (int)pid);
	count = sysfs_list_numbers(AT_FDCWD, path, &fds);
	for (int i = 0; i < count && !found; i++) {
		char target[16] = "";

		snprintf(path, sizeof(path), "/proc/%d/fd/%u", (int)pid, fds[i]);
		found = readlink(path, target, sizeof(target) - 1) > 0 &&
			!strcmp(target, "/dev/kfd");
	}
	free(fds);
	return found;
}

bool procfs_has_host_pids(void)
{
	int dir = sysfs_open_dir(AT_FDCWD, "/proc/self");
	char name[32] = "";
	bool on_host = dir >= 0 && readlinkat(dir, "ns/pid", name, sizeof(name) - 1) > 0 &&
		       !strcmp(name, HOST_PID_NAMESPACE);

	sysfs_close(dir);
	return on_host;
}

/* Whether the /proc that @process sees has hidepid, which is listed only if it is on. */
static bool is_hidden_for(const char *process)
{
	int dir = sysfs_open_dir(AT_FDCWD, process);
	int fd = dir < 0 ? -1 : openat(dir, "mounts", O_RDONLY | O_CLOEXEC);
	FILE *mounts = fd < 0 ? NULL : fdopen(fd, "r");
	char line[SYSFS_PAGE];
	struct mntent mount;
	bool hidden = true;

	sysfs_close(dir);
	if (!mounts) {
		sysfs_close(fd);
		return true;
	}
	/* The last mount covers the others. */
	while (getmntent_r(mounts, &mount, line, sizeof(line)))
		if (!strcmp(mount.mnt_dir, "/proc"))
			hidden = hasmntopt(&mount, "hidepid");
	fclose(mounts);
	return hidden;
}

/* systemd mounts a /proc of its own for a sandboxed unit, without the host's options. */
bool procfs_hides_processes(void)
{
	return is_hidden_for("/proc/1") || is_hidden_for("/proc/self");
}
