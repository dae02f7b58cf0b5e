#include "proto/rocm/job.h"

#include "proto/model/field.h"
#include "proto/rocm/runtime.h"
#include "proto/util/json.h"
#include "proto/wire/params.h"

#include <errno.h>
#include <stdio.h>

static const struct field caller_fields[] = {
	{ .key = "env", TYPE_OBJECT },
	{ .key = "kfd", TYPE_BOOL },
	{ .key = "render_nodes", TYPE_UINT, IS_LIST },
	{ .key = "forbidden_render_nodes", TYPE_UINT, IS_LIST },
	{ 0 },
};

static int check_caller(const json_t *caller, struct error *err)
{
	const char *name;
	json_t *value;

	if (!json_is_object(caller))
		return error_set(err, -EINVAL, "'caller' must be an object");
	if (params_check_names(caller, "env kfd render_nodes forbidden_render_nodes", err) < 0 ||
	    fields_validate(caller_fields, (json_t *)caller, err) < 0)
		return error_set(err, -EINVAL, "in 'caller': %s", err->message);
	json_object_foreach(json_object_get(caller, "env"), name, value)
		if (!json_is_string(value))
			return error_set(err, -EINVAL, "in 'caller': env.%.64s must be a string",
					 name);
	return 0;
}

bool override_parse(const char *text, struct gfx_version *out)
{
	char extra;

	/* NOLINTNEXTLINE(cert-err34-c): the runtime's own call, with its leniency */
	return sscanf(text, "%u.%u.%u%c", &out->major, &out->minor, &out->stepping, &extra) == 3 &&
	       out->major <= 63 && out->minor <= 255 && out->stepping <= 255;
}

static int parse_xnack(const json_t *params, struct job *job, struct error *err)
{
	const json_t *xnack = params_get(params, "xnack");
	const char *variable = job_getenv(job, "HSA_XNACK");

	if (xnack && !json_is_boolean(xnack))
		return error_set(err, -EINVAL, "'xnack' must be true or false");
	if (xnack)
		job->xnack = json_is_true(xnack) ? FEATURE_ON : FEATURE_OFF;
	else if (variable && (!strcmp(variable, "1") || !strcmp(variable, "0")))
		job->xnack = *variable == '1' ? FEATURE_ON : FEATURE_OFF;
	return 0;
}

int job_parse(const json_t *params, struct job *out, struct error *err)
{
	struct job job = { .caller = params_get(params, "caller") };
	const char *policy = "stock", *rocm = NULL;
	struct gfx_version version;

	if ((job.caller && check_caller(job.caller, err) < 0) ||
	    parse_xnack(params, &job, err) < 0 ||
	    params_get_text(params, "override", &job.override, err) < 0 ||
	    params_get_text(params, "policy", &policy, err) < 0 ||
	    params_get_text(params, "rocm", &rocm, err) < 0 ||
	    (rocm && runtime_parse_release(rocm, &job.release, err) < 0))
		return -EINVAL;
	if (job.override && !override_parse(job.override, &version))
		return error_set(err, -EINVAL, "the override '%.40s' is not of the form 10.3.0",
				 job.override);
	if (!strcasecmp(policy, "relaxed"))
		job.policy = POLICY_RELAXED;
	else if (strcasecmp(policy, "stock") != 0)
		return error_set(err, -EINVAL, "the policy is stock or relaxed, not '%.40s'",
				 policy);
	*out = job;
	return 0;
}

const char *job_getenv(const struct job *job, const char *name)
{
	return json_get_text(json_object_get(job->caller, "env"), name);
}

bool job_can_open_kfd(const struct job *job)
{
	const json_t *kfd = json_object_get(job->caller, "kfd");

	return !json_is_false(kfd);
}
