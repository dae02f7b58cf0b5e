/* A stand-in for libhsa-runtime64, for what no runtime at hand can show.
 * It knows nothing itself: it replays the script that standin.py puts in the tree.
 * A handle is the address of its object in that script.
 */
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* hsa.h leaves out the parameter list. */
hsa_status_t hsa_init(void); /* NOLINT(readability-redundant-declaration) */

static json_t *script;

static json_t *member(uint64_t handle, const char *key)
{
	return json_object_get((json_t *)handle, key);
}

static hsa_status_t scripted_status(const char *function)
{
	return json_integer_value(json_object_get(json_object_get(script, "failing"), function));
}

/* An attribute is an array of bytes, or the status to fail with. */
static hsa_status_t get_info(uint64_t handle, unsigned attribute, unsigned char *out)
{
	json_t *value, *byte;
	char key[16];
	size_t i;

	snprintf(key, sizeof(key), "%u", attribute);
	value = member(handle, key);
	if (!value)
		return HSA_STATUS_ERROR_INVALID_ARGUMENT;
	json_array_foreach(value, i, byte)
		out[i] = json_integer_value(byte);
	return json_integer_value(value);
}

#define ITERATE(type, handle, key, callback, data)                                                 \
	({                                                                                         \
		hsa_status_t status = scripted_status(__func__);                                   \
		json_t *list = member(handle, key);                                                \
		for (size_t i = 0; !status && i < json_array_size(list); i++)                      \
			status = (callback)((type){ (uint64_t)json_array_get(list, i) }, data);    \
		status;                                                                            \
	})

static FILE *open_in_tree(const char *name, const char *mode)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", getenv("KFDSIM_ROOT"), name);
	file = fopen(path, mode);
	if (!file)
		abort();
	return file;
}

static void print_noise(void)
{
	const char *noise = json_string_value(json_object_get(script, "noise"));

	do
		fputs(noise, stdout);
	while (json_is_true(json_object_get(script, "endless")));
	fflush(stdout);
}

hsa_status_t hsa_init(void)
{
	FILE *file = open_in_tree("standin.json", "re");
	const char *needed;

	script = json_loadf(file, 0, NULL);
	fclose(file);
	file = open_in_tree("starts", "ae");
	fprintf(file, "%d\n", getpid());
	fclose(file);
	print_noise();
	needed = json_string_value(json_object_get(script, "needs_variable"));
	if (*needed && !getenv(needed))
		return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
	return scripted_status(__func__);
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **out)
{
	*out = status ? "HSA_STATUS_ERROR: scripted by the test" : "HSA_STATUS_SUCCESS";
	return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *out)
{
	return get_info((uint64_t)script, attribute, out);
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *data)
{
	return ITERATE(hsa_agent_t, (uint64_t)script, "agents", callback, data);
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *out)
{
	return get_info(agent.handle, attribute, out);
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t, void *),
				    void *data)
{
	return ITERATE(hsa_isa_t, agent.handle, "isas", callback, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *out)
{
	return get_info(isa.handle, attribute, out);
}

hsa_status_t hsa_isa_from_name(const char *name, hsa_isa_t *out)
{
	out->handle = (uint64_t)json_object_get(json_object_get(script, "known_isas"), name);
	return out->handle ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_INVALID_ISA_NAME;
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(
	hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t, void *), void *data)
{
	return ITERATE(hsa_amd_memory_pool_t, agent.handle, "pools", callback, data);
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t pool,
					  hsa_amd_memory_pool_info_t attribute, void *out)
{
	return get_info(pool.handle, attribute, out);
}
