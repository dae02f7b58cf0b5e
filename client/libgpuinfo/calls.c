/* The typed calls, which take C arguments and give a parsed reply. */
#include "client/libgpuinfo/caller.h"
#include "client/libgpuinfo/client.h"
#include "client/libgpuinfo/value.h"

#include <errno.h>
#include <stdlib.h>

/* jansson gives NULL both for want of memory and for bad UTF-8, which is far more likely. */
#define BAD_TEXT "an argument is missing or is not valid UTF-8"
#define BAD_FLAG "this call does not take one of the flags"

/*
 * The params are built in steps. A step that fails gives NULL, which each later step passes on and
 * call() reports. This one takes the reference of @value, and of @params if it fails.
 */
static json_t *with(json_t *params, const char *key, json_t *value)
{
	if (json_object_set_new(params, key, value) == 0)
		return params;
	json_decref(params);
	return NULL;
}

static json_t *appended(json_t *list, json_t *item)
{
	if (json_array_append_new(list, item) == 0)
		return list;
	json_decref(list);
	return NULL;
}

/* A GPU is named by its index, which goes as a number, or by its PCI address. */
static json_t *gpu_name(const char *name)
{
	return gpuinfo_value_is_digits(name) ? json_integer(strtoll(name, NULL, 10))
					     : json_string(name);
}

typedef json_t *convert_fn(const char *text);

/* Each of the next three leaves the param out if it is NULL or 0. */
static json_t *with_text(json_t *params, const char *key, const char *text, convert_fn *convert)
{
	return text ? with(params, key, convert(text)) : params;
}

static json_t *with_count(json_t *params, const char *key, uint64_t count)
{
	return count ? with(params, key, json_integer((json_int_t)count)) : params;
}

static json_t *with_list(json_t *params, const char *key, const char *const *texts,
			 convert_fn *convert)
{
	json_t *list;

	if (!texts)
		return params;
	for (list = json_array(); *texts; texts++)
		list = appended(list, convert(*texts));
	return with(params, key, list);
}

static json_t *with_flags(json_t *params, unsigned int flags)
{
	if (flags & GPUINFO_RELAXED)
		params = with(params, "policy", json_string("relaxed"));
	if (flags & GPUINFO_FREE)
		params = with(params, "free", json_true());
	if (flags & GPUINFO_FRESH)
		params = with(params, "max_age_ms", json_integer(0));
	return params;
}

static int parse_result(struct gpuinfo_client *client, const char *result, size_t len,
			struct gpuinfo_reply **out)
{
	int r = gpuinfo_reply_parse(result, len, out);

	return r < 0 ? gpuinfo_client_fail(client, r, NULL) : 0;
}

/* Takes the reference of @params. */
static int call(struct gpuinfo_client *client, const char *method, json_t *params,
		struct gpuinfo_reply **out)
{
	const char *result;
	char *text;
	size_t len;
	int r;

	if (!params)
		return gpuinfo_client_fail(client, -EINVAL, BAD_TEXT);
	text = gpuinfo_value_print(params);
	json_decref(params);
	if (!text)
		return gpuinfo_client_fail(client, -ENOMEM, NULL);
	r = gpuinfo_client_call(client, method, text, &result, &len);
	free(text);
	return r < 0 ? r : parse_result(client, result, len, out);
}

/* The same for a method that can go by this process's view of the GPUs. */
static int call_in_view(struct gpuinfo_client *client, const char *method, json_t *params,
			bool in_view, struct gpuinfo_reply **out)
{
	json_t *caller;
	int r;

	if (!in_view)
		return call(client, method, params, out);
	r = gpuinfo_caller_new(&caller);
	if (r < 0) {
		json_decref(params);
		return gpuinfo_client_fail(client, r, NULL);
	}
	return call(client, method, with(params, "caller", caller), out);
}

int gpuinfo_client_receive_reply(struct gpuinfo_client *client, struct gpuinfo_reply **out)
{
	const char *result;
	size_t len;
	int r = gpuinfo_client_receive(client, &result, &len);

	return r < 0 ? r : parse_result(client, result, len, out);
}

int gpuinfo_client_query(struct gpuinfo_client *client, const char *const *where,
			 struct gpuinfo_reply **out)
{
	return call(client, "query", with_list(json_object(), "where", where, json_string), out);
}

int gpuinfo_client_topology(struct gpuinfo_client *client, struct gpuinfo_reply **out)
{
	return call(client, "topology", json_object(), out);
}

int gpuinfo_client_match(struct gpuinfo_client *client, const char *targets, const char *rocm,
			 unsigned int flags, struct gpuinfo_reply **out)
{
	json_t *params;

	if (flags & ~(GPUINFO_IGNORE_ENV | GPUINFO_RELAXED))
		return gpuinfo_client_fail(client, -EINVAL, BAD_FLAG);
	params = with_text(json_pack("{s[s]}", "targets", targets), "rocm", rocm, json_string);
	return call_in_view(client, "match", with_flags(params, flags),
			    !(flags & GPUINFO_IGNORE_ENV), out);
}

int gpuinfo_client_pick(struct gpuinfo_client *client, unsigned int count, const char *const *where,
			const unsigned int *exclude, size_t exclude_count, unsigned int flags,
			struct gpuinfo_reply **out)
{
	json_t *params, *excluded;

	if (flags & ~(GPUINFO_IGNORE_ENV | GPUINFO_RELAXED | GPUINFO_FREE | GPUINFO_FRESH))
		return gpuinfo_client_fail(client, -EINVAL, BAD_FLAG);
	excluded = json_array();
	for (size_t i = 0; i < exclude_count; i++)
		excluded = appended(excluded, json_integer(exclude[i]));
	params = json_pack("{sI so}", "count", (json_int_t)count, "exclude", excluded);
	params = with_list(params, "where", where, json_string);
	return call_in_view(client, "pick", with_flags(params, flags),
			    !(flags & GPUINFO_IGNORE_ENV), out);
}

int gpuinfo_client_status(struct gpuinfo_client *client, const char *const *where,
			  unsigned int flags, struct gpuinfo_reply **out)
{
	json_t *params;

	if (flags & ~(GPUINFO_FRESH | GPUINFO_MINE))
		return gpuinfo_client_fail(client, -EINVAL, BAD_FLAG);
	params = with_list(json_object(), "where", where, json_string);
	return call_in_view(client, "status", with_flags(params, flags), flags & GPUINFO_MINE, out);
}

int gpuinfo_client_health(struct gpuinfo_client *client, unsigned int expect,
			  struct gpuinfo_reply **out)
{
	return call(client, "health", with_count(json_object(), "expect", expect), out);
}

int gpuinfo_client_events(struct gpuinfo_client *client, const char *since, const char *gpu,
			  uint64_t after, unsigned int limit, struct gpuinfo_reply **out)
{
	json_t *params = with_text(json_object(), "since", since, json_string);

	params = with_text(params, "gpu", gpu, gpu_name);
	params = with_count(params, "after", after);
	return call(client, "events", with_count(params, "limit", limit), out);
}

int gpuinfo_client_clear(struct gpuinfo_client *client, const char *const *gpus,
			 const char *const *codes, struct gpuinfo_reply **out)
{
	json_t *params;

	/* A list that a program built, and that came out empty, must not stand for everything. */
	if ((gpus && !*gpus) || (codes && !*codes))
		return gpuinfo_client_fail(client, -EINVAL, "a list is empty; give NULL for all");
	params = with_list(json_object(), "gpus", gpus, gpu_name);
	return call(client, "clear", with_list(params, "codes", codes, json_string), out);
}

int gpuinfo_client_processes(struct gpuinfo_client *client, const char *gpu, const char *job,
			     struct gpuinfo_reply **out)
{
	json_t *params = with_text(json_object(), "gpu", gpu, gpu_name);

	return call(client, "processes", with_text(params, "job", job, json_string), out);
}

int gpuinfo_client_jobs(struct gpuinfo_client *client, const char *id, const char *gpu,
			const char *since, unsigned int limit, struct gpuinfo_reply **out)
{
	json_t *params = with_text(json_object(), "id", id, json_string);

	params = with_text(params, "gpu", gpu, gpu_name);
	params = with_text(params, "since", since, json_string);
	return call(client, "jobs", with_count(params, "limit", limit), out);
}
