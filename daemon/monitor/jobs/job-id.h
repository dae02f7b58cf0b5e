/* Which job a process belongs to, as its cgroup tells. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* From 26.05, Slurm names a job's cgroup by a unique ID: "s" and 13 digits in base 32. */
#define SLUID_LENGTH 14
/* An ID is part of a cgroup's name. */
#define JOB_ID_MAX (NAME_MAX + 1)

/* A zeroed struct is no job. */
struct job_id {
	const char *kind; /* slurm, pbs, kubernetes, docker, podman or systemd */
	char id[JOB_ID_MAX];
	/* Or empty. A path with a SLUID lacks the job's number, so id starts as a copy of this. */
	char sluid[SLUID_LENGTH + 1];
};

/* Reads the text of /proc/PID/cgroup. Returns where the job's path starts in it, or NULL. */
const char *job_id_from_cgroups(const char *text, struct job_id *job);

/* Whether it is a systemd unit, which is what is left when nothing else claims a process. */
bool job_id_is_unit(const struct job_id *job);
bool job_id_is_container(const struct job_id *job);

/* Whether someone who types @wanted means this job. Any of the first three may be NULL. */
bool job_id_matches(const char *kind, const char *id, const char *sluid, const char *wanted);
