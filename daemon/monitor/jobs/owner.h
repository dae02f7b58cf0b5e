/* Whose a folder in KFD's list of processes is. This can block. */
#pragma once

#include "daemon/monitor/jobs/procfs.h"

#include <jansson.h>

/* A zeroed struct is a folder that has not been looked at. */
struct owner {
	enum {
		OWNER_UNKNOWN,
		OWNER_KNOWN,
		OWNER_ENDED, /* the folder has outlived its process */
	} state;
	struct proc_task task;
};

/*
 * Looks @pid up, whose folder is open as @dir. Returns 0, or a negative errno if the daemon lacks
 * the descriptors or memory for that.
 */
int owner_update(struct owner *owner, pid_t pid, int dir);

/* Adds name, uid, user and job to @process. @user_names is an object in which names are cached. */
void owner_describe(const struct owner *owner, json_t *user_names, json_t *process);
