/* The calls that take C arguments and give a parsed reply. */
#include "client/libgpuinfo/client.h"

#include <errno.h>
#include <stdlib.h>

/* jansson gives NULL both for want of memory and for bad UTF-8, which is far more likely. */
#define BAD_TEXT "an argument is missing or is not valid UTF-8"

static json_t *term_list(const char *const *terms)
{
	json_t *list = json_array();

	for (; terms && *terms; terms++) {
		if (json_array_append_new(list, json_string(*terms)) < 0) {
			json_decref(list);
			return NULL;
		}
	}
	return list;
}

static json_t *index_list(const unsigned int *indices, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++) {
		if (json_array_append_new(list, json_integer(indices[i])) < 0) {
			json_decref(list);
			return NULL;
		}
	}
	return list;
}

static int add_flags(json_t *params, unsigned int flags)
{
	json_t *caller;
	int r;

	if (flags & ~(GPUINFO_IGNORE_ENV | GPUINFO_RELAXED))
		return -EINVAL;
	if (flags & GPUINFO_RELAXED &&
	    json_object_set_new(params, "policy", json_string("relaxed")))
		return -ENOMEM;
	if (flags & GPUINFO_IGNORE_ENV)
		return 0;
	r = gpuinfo_caller_new(&caller);
	if (r == 0 && json_object_set_new(params, "caller", caller))
		return -ENOMEM;
	return r;
}

/* Takes the reference of @params, which is NULL if building it failed. */
static int call(struct gpuinfo_client *client, const char *method, json_t *params,
		unsigned int flags, struct gpuinfo_reply **out)
{
	const char *result;
	char *text;
	size_t len;
	int r;

	if (!params)
		return gpuinfo_client_fail(client, -EINVAL, BAD_TEXT);
	r = add_flags(params, flags);
	text = gpuinfo_json_print(params);
	if (r < 0 || !text) {
		free(text);
		return gpuinfo_client_fail(client, r < 0 ? r : -ENOMEM, NULL);
	}
	r = gpuinfo_client_call(client, method, text, &result, &len);
	free(text);
	if (r < 0)
		return r;
	r = gpuinfo_reply_parse(result, len, out);
	return r < 0 ? gpuinfo_client_fail(client, r, NULL) : 0;
}

int gpuinfo_client_query(struct gpuinfo_client *client, const char *const *where,
			 struct gpuinfo_reply **out)
{
	return call(client, "query", json_pack("{so}", "where", term_list(where)),
		    GPUINFO_IGNORE_ENV, out);
}

int gpuinfo_client_match(struct gpuinfo_client *client, const char *targets, const char *rocm,
			 unsigned int flags, struct gpuinfo_reply **out)
{
	return call(client, "match", json_pack("{s[s] ss?}", "targets", targets, "rocm", rocm),
		    flags, out);
}

int gpuinfo_client_pick(struct gpuinfo_client *client, unsigned int count, const char *const *where,
			const unsigned int *exclude, size_t exclude_count, unsigned int flags,
			struct gpuinfo_reply **out)
{
	return call(client, "pick",
		    json_pack("{sI so so}", "count", (json_int_t)count, "where", term_list(where),
			      "exclude", index_list(exclude, exclude_count)),
		    flags, out);
}
