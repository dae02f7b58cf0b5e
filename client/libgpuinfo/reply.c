/* A reply, its own members, and the lists in it. */
#include "client/libgpuinfo/value.h"

#include <errno.h>

int gpuinfo_reply_parse(const char *json, size_t len, struct gpuinfo_reply **out)
{
	json_error_t error;
	json_t *reply = json_loadb(json, len, 0, &error);

	if (!reply)
		return json_error_code(&error) == json_error_out_of_memory ? -ENOMEM : -EPROTO;
	if (!json_is_object(reply)) {
		json_decref(reply);
		return -EPROTO;
	}
	*out = (struct gpuinfo_reply *)reply;
	return 0;
}

void gpuinfo_reply_free(struct gpuinfo_reply *reply)
{
	json_decref((json_t *)reply);
}

const char *gpuinfo_reply_get_text(const struct gpuinfo_reply *reply, const char *path)
{
	return gpuinfo_value_text(reply, path);
}

int gpuinfo_reply_get_uint(const struct gpuinfo_reply *reply, const char *path, uint64_t *out)
{
	return gpuinfo_value_uint(reply, path, out);
}

int gpuinfo_reply_get_real(const struct gpuinfo_reply *reply, const char *path, double *out)
{
	return gpuinfo_value_real(reply, path, out);
}

int gpuinfo_reply_get_bool(const struct gpuinfo_reply *reply, const char *path, bool *out)
{
	return gpuinfo_value_bool(reply, path, out);
}

int gpuinfo_reply_get_length(const struct gpuinfo_reply *reply, const char *path, size_t *out)
{
	return gpuinfo_value_length(reply, path, out);
}

enum gpuinfo_verdict gpuinfo_reply_get_verdict(const struct gpuinfo_reply *reply)
{
	return gpuinfo_value_verdict(reply, "verdict");
}

enum gpuinfo_verdict gpuinfo_reply_get_healthy(const struct gpuinfo_reply *reply)
{
	return gpuinfo_value_verdict(reply, "healthy");
}

unsigned int gpuinfo_reply_get_changes(const struct gpuinfo_reply *reply)
{
	const json_t *names = gpuinfo_value_find(reply, "changes"), *name;
	unsigned int changes = 0;
	size_t i;

	json_array_foreach(names, i, name) {
		if (gpuinfo_value_is(name, "", "inventory"))
			changes |= GPUINFO_CHANGED_INVENTORY;
		else if (gpuinfo_value_is(name, "", "health"))
			changes |= GPUINFO_CHANGED_HEALTH;
	}
	return changes;
}

size_t gpuinfo_reply_get_gpu_count(const struct gpuinfo_reply *reply)
{
	return gpuinfo_value_count(reply, "gpus");
}

const struct gpuinfo_gpu *gpuinfo_reply_get_gpu(const struct gpuinfo_reply *reply, size_t position)
{
	return gpuinfo_value_item(reply, "gpus", position);
}

/* The reply of "clear" lists the problems that it cleared, under a key of its own. */
static const char *problems_key(const struct gpuinfo_reply *reply)
{
	return gpuinfo_value_find(reply, "cleared") ? "cleared" : "problems";
}

size_t gpuinfo_reply_get_problem_count(const struct gpuinfo_reply *reply)
{
	return gpuinfo_value_count(reply, problems_key(reply));
}

const struct gpuinfo_problem *gpuinfo_reply_get_problem(const struct gpuinfo_reply *reply,
							size_t position)
{
	return gpuinfo_value_item(reply, problems_key(reply), position);
}

size_t gpuinfo_reply_get_event_count(const struct gpuinfo_reply *reply)
{
	return gpuinfo_value_count(reply, "events");
}

const struct gpuinfo_event *gpuinfo_reply_get_event(const struct gpuinfo_reply *reply,
						    size_t position)
{
	return gpuinfo_value_item(reply, "events", position);
}

size_t gpuinfo_reply_get_process_count(const struct gpuinfo_reply *reply)
{
	return gpuinfo_value_count(reply, "processes");
}

const struct gpuinfo_process *gpuinfo_reply_get_process(const struct gpuinfo_reply *reply,
							size_t position)
{
	return gpuinfo_value_item(reply, "processes", position);
}

size_t gpuinfo_reply_get_job_count(const struct gpuinfo_reply *reply)
{
	return gpuinfo_value_count(reply, "jobs");
}

const struct gpuinfo_job *gpuinfo_reply_get_job(const struct gpuinfo_reply *reply, size_t position)
{
	return gpuinfo_value_item(reply, "jobs", position);
}
