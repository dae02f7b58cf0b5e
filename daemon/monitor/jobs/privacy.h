/* Whose processes and jobs a caller may know of. PIDs and memory are public, as in sysfs. */
#pragma once

#include "daemon/monitor/jobs/job-id.h"

#include <jansson.h>
#include <stdint.h>
#include <sys/socket.h>

struct caller {
	struct ucred peer;
	int64_t connected_us; /* by clock_now_us() */
};

struct permission {
	enum {
		MAY_KNOW_OWN_JOB, /* what has both the uid and the job below */
		MAY_KNOW_OWN,	  /* what has the uid */
		MAY_KNOW_ALL,
	} scope;
	uid_t uid;
	struct job_id job;
};

/* Reads /proc, so it can block. @private is the setting in the config file. */
void permission_find(const struct caller *caller, bool private, struct permission *permission);

/* A new reference to @processes, without the owners that the caller may not know. */
json_t *permission_filter_processes(const struct permission *permission, const json_t *processes);
