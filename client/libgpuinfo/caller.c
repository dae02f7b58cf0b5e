/* Describes the variables and devices that the HSA runtime would find in this process. */
#include "client/libgpuinfo/caller.h"

#include "client/libgpuinfo/value.h"
#include "proto/wire/protocol.h"

#include <dirent.h>
#include <unistd.h>

/* The runtime reads none of these as anything but ASCII, and JSON needs valid UTF-8. */
static json_t *ascii_string(const char *value)
{
	char *copy = strdup(value);
	json_t *string;

	for (char *c = copy; c && *c; c++)
		if (*c & 0x80)
			*c = '?';
	string = json_string(copy);
	free(copy);
	return string;
}

static bool affects_runtime(const char *entry)
{
	static const char *const prefixes[] = {
		"ROCR_VISIBLE_DEVICES=", "HIP_VISIBLE_DEVICES=",
		"CUDA_VISIBLE_DEVICES=", "HSA_XNACK=",
		"HSA_ENABLE_SRAMECC=",	 "HSA_OVERRIDE_GFX_VERSION",
	};
	size_t name_len = strspn(entry, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");

	for (size_t i = 0; i < sizeof(prefixes) / sizeof(prefixes[0]); i++)
		if (!strncmp(entry, prefixes[i], strlen(prefixes[i])))
			return entry[name_len] == '=';
	return false;
}

static int describe_environment(json_t *env)
{
	for (char **entry = environ; entry && *entry; entry++) {
		const char *value = affects_runtime(*entry) ? strchr(*entry, '=') : NULL;

		if (value && json_object_setn_new(env, *entry, (size_t)(value - *entry),
						  ascii_string(value + 1)))
			return -ENOMEM;
	}
	return 0;
}

/* access() asks the device cgroup too, and unlike open() does not wake the GPU. */
static int describe_render_nodes(json_t *openable, json_t *forbidden)
{
	const char *prefix = strrchr(RENDER_NODE_PREFIX, '/') + 1;
	DIR *dir = opendir("/dev/dri");
	const struct dirent *entry;
	int r = 0;

	if (!dir)
		return errno == ENOENT || errno == EACCES ? 0 : -errno;
	while (r == 0 && (entry = readdir(dir))) {
		char path[sizeof(RENDER_NODE_PREFIX) + sizeof(entry->d_name)];
		const char *minor = entry->d_name + strlen(prefix);
		json_t *list = openable;

		if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0 ||
		    !gpuinfo_value_is_digits(minor))
			continue;
		stpcpy(stpcpy(path, RENDER_NODE_PREFIX), minor);
		if (access(path, R_OK | W_OK) < 0)
			list = errno == EPERM || errno == ENOENT ? NULL : forbidden;
		if (list && json_array_append_new(list, json_integer(strtol(minor, NULL, 10))))
			r = -ENOMEM;
	}
	closedir(dir);
	return r;
}

int gpuinfo_caller_new(json_t **out)
{
	json_t *caller =
		json_pack("{s{} sb s[] s[]}", "env", "kfd", access(KFD_DEVICE, R_OK | W_OK) == 0,
			  "render_nodes", "forbidden_render_nodes");
	int r = caller ? describe_environment(json_object_get(caller, "env")) : -ENOMEM;

	if (r == 0)
		r = describe_render_nodes(json_object_get(caller, "render_nodes"),
					  json_object_get(caller, "forbidden_render_nodes"));
	if (r < 0)
		json_decref(caller);
	else
		*out = caller;
	return r;
}

int gpuinfo_caller_describe(char **json)
{
	json_t *caller;
	char *text;
	int r = gpuinfo_caller_new(&caller);

	if (r < 0)
		return r;
	text = gpuinfo_value_print(caller);
	json_decref(caller);
	if (!text)
		return -ENOMEM;
	*json = text;
	return 0;
}
