/* How a job runs, from a method's params: its environment, its device access and its runtime. */
#pragma once

#include "proto/rocm/target.h"
#include "proto/util/error.h"

#include <jansson.h>

/* The params that job_parse() reads. */
#define JOB_PARAMS "caller xnack override policy rocm"

enum policy {
	POLICY_STOCK,
	POLICY_RELAXED, /* as Debian and Gentoo patch it in */
};

/* A zeroed struct is a job with no special settings. It points into the params. */
struct job {
	const json_t *caller; /* NULL to answer for the node */
	enum feature xnack;   /* the setting that the job asks for */
	const char *override; /* the param, which outranks the caller's environment */
	enum policy policy;
	unsigned int release; /* 0 for the node's runtime */
};

/* Returns 0 or -EINVAL. */
int job_parse(const json_t *params, struct job *out, struct error *err);

/* A variable of the caller's environment, or NULL. */
const char *job_getenv(const struct job *job, const char *name);

bool job_can_open_kfd(const struct job *job);

/* Reads a value of HSA_OVERRIDE_GFX_VERSION as the runtime does. */
bool override_parse(const char *text, struct gfx_version *out);
