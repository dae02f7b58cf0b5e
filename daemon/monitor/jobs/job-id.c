#include "daemon/monitor/jobs/job-id.h"

#include "proto/util/text.h"

#include <fnmatch.h>
#include <strings.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
/* As docker ps and podman ps shorten a container's ID. */
#define SHORT_CONTAINER_ID 12

#define SLURM_SCOPE "/!(user|machine).slice/?(*_)slurmstepd.scope"

static const char slurm[] = "slurm", pbs[] = "pbs", kubernetes[] = "kubernetes",
		  docker[] = "docker", podman[] = "podman", systemd[] = "systemd";

static bool consists_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

static bool is_number(const char *id)
{
	return consists_of(id, DIGITS);
}

static bool is_sluid(const char *id)
{
	return strlen(id) == SLUID_LENGTH && *id == 's' &&
	       consists_of(id + 1, DIGITS "ABCDEFGHJKMNPQRSTVWXYZ");
}

/* Such as 123.server, or 123[4].server for a part of an array. */
static bool is_pbs_id(const char *id)
{
	return strspn(id, DIGITS) > 0;
}

/* A UUID, or 32 bare digits for a static pod. */
static bool is_pod_uid(const char *id)
{
	return strlen(id) >= 32 && consists_of(id, HEX_DIGITS "-_");
}

static bool is_container_id(const char *id)
{
	return strlen(id) == 64 && consists_of(id, HEX_DIGITS);
}

/*
 * A job's cgroup is PARENT/PREFIX ID SUFFIX, and the earliest row that fits decides. Each parent is
 * a shell pattern for a whole path from the root, and fits only cgroups in which root alone makes
 * names. Users name what is below user@UID.service as they like, so a rootless container counts as
 * part of that unit.
 */
static const struct cgroup_layout {
	const char *kind, *parent, *prefix, *suffix;
	bool (*is_id)(const char *id);
} layouts[] = {
	{ slurm, "/slurm?(_*)/uid_*", "job_", "", is_number },
	{ slurm, SLURM_SCOPE, "job_", "", is_number },
	{ slurm, SLURM_SCOPE, "", "", is_sluid },
	{ pbs, "/@(pbs_jobs|pbspro).service/@(jobid|jobs)", "", "", is_pbs_id },
	{ pbs, "/pbspro", "", "", is_pbs_id },
	{ kubernetes, "/kubepods", "pod", "", is_pod_uid },
	{ kubernetes, "/kubepods/@(burstable|besteffort)", "pod", "", is_pod_uid },
	{ kubernetes, "/kubepods.slice", "kubepods-pod", ".slice", is_pod_uid },
	{ kubernetes, "/kubepods.slice/kubepods-burstable.slice", "kubepods-burstable-pod",
	  ".slice", is_pod_uid },
	{ kubernetes, "/kubepods.slice/kubepods-besteffort.slice", "kubepods-besteffort-pod",
	  ".slice", is_pod_uid },
	{ docker, "/docker", "", "", is_container_id },
	{ docker, "/system.slice", "docker-", ".scope", is_container_id },
	{ podman, "/machine.slice", "libpod-", ".scope", is_container_id },
	{ podman, "/machine.slice/machine-libpod_pod_*.slice", "libpod-", ".scope",
	  is_container_id },
	{ podman, "/libpod_parent", "libpod-", "", is_container_id },
	{ podman, "/libpod_parent/+([0-9a-f])", "libpod-", "", is_container_id },
};

/* Copies the name after the slash at *path, and moves past it. False if there is none. */
static bool next_name(const char **path, char name[NAME_MAX + 1])
{
	size_t len = **path == '/' ? strcspn(*path + 1, "/\n") : 0;

	if (!len || len > NAME_MAX)
		return false;
	*(char *)mempcpy(name, *path + 1, len) = '\0';
	*path += len + 1;
	return true;
}

static bool cut_suffix(char *name, const char *suffix)
{
	size_t len = strlen(name), suffix_len = strlen(suffix);

	if (len <= suffix_len || strcmp(name + len - suffix_len, suffix) != 0)
		return false;
	name[len - suffix_len] = '\0';
	return true;
}

static bool read_layout(const struct cgroup_layout *layout, const char *path, struct job_id *job)
{
	char name[NAME_MAX + 1], pattern[NAME_MAX + 1];
	const char *parent = layout->parent, *id;

	while (next_name(&parent, pattern))
		if (!next_name(&path, name) || fnmatch(pattern, name, FNM_EXTMATCH) != 0)
			return false;
	if (!next_name(&path, name) || !cut_suffix(name, layout->suffix))
		return false;
	id = text_after(name, layout->prefix);
	if (!id || !layout->is_id(id))
		return false;
	*job = (struct job_id){ .kind = layout->kind };
	stpcpy(job->id, id);
	if (layout->is_id == is_sluid)
		stpcpy(job->sluid, id);
	/* A dash would mean one more level in a slice's name, so the kubelet replaces it. */
	for (char *c = job->id; layout->kind == kubernetes && (c = strchr(c, '_'));)
		*c = '-';
	return true;
}

/* As systemd does, this takes the first name below the slices. What is deeper is the unit's own. */
static bool read_unit(const char *path, struct job_id *job)
{
	char name[NAME_MAX + 1];

	do {
		if (!next_name(&path, name))
			return false;
	} while (cut_suffix(name, ".slice"));
	if (fnmatch("?*.@(service|scope)", name, FNM_EXTMATCH) != 0)
		return false;
	*job = (struct job_id){ .kind = systemd };
	/* systemd puts an underscore before a name that could be one of the kernel's files. */
	stpcpy(job->id, name + (*name == '_'));
	return true;
}

/* Gives the path of the next line, which reads NUMBER:CONTROLLERS:PATH. NULL at the end. */
static const char *next_path(const char **cursor)
{
	const char *line, *colon;
	size_t len;

	while ((line = text_next_word(cursor, "\n", &len))) {
		colon = memchr(line, ':', len);
		colon = colon ? memchr(colon + 1, ':', (size_t)(line + len - colon - 1)) : NULL;
		if (colon)
			return colon + 1;
	}
	return NULL;
}

/* With cgroup v1 there is a line for each hierarchy, and a scheduler uses only some of them. */
const char *job_id_from_cgroups(const char *text, struct job_id *job)
{
	const char *path;

	array_foreach(layout, layouts)
		for (const char *cursor = text; (path = next_path(&cursor));)
			if (read_layout(layout, path, job))
				return path;
	while ((path = next_path(&text)))
		if (read_unit(path, job))
			return path;
	*job = (struct job_id){ 0 };
	return NULL;
}

bool job_id_is_unit(const struct job_id *job)
{
	return job->kind == systemd;
}

bool job_id_is_container(const struct job_id *job)
{
	return job->kind == kubernetes || job->kind == docker || job->kind == podman;
}

bool job_id_matches(const char *kind, const char *id, const char *sluid, const char *wanted)
{
	size_t len = strlen(wanted);

	if (!kind || !id)
		return false;
	if (!strcmp(kind, systemd))
		return !strcmp(id, wanted);
	if (!strcmp(kind, docker) || !strcmp(kind, podman))
		return len >= SHORT_CONTAINER_ID && !strncasecmp(id, wanted, len);
	if (!strcmp(kind, pbs)) {
		/* The server's name after the dot has a long form and a short one. */
		len = strcspn(wanted, ".");
		return len == strcspn(id, ".") && !strncmp(id, wanted, len);
	}
	return !strcasecmp(id, wanted) || (sluid && !strcasecmp(sluid, wanted));
}
