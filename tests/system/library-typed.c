/*
 * Makes one typed call of libgpuinfo for test_library_typed.py, and prints as JSON what the getters
 * give, under their own names. The arguments are the method and then NAME=VALUE pairs.
 */
#include <errno.h>
#include <gpuinfo.h>
#include <jansson.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct gpuinfo_client *client;
static char **arguments;

static uint64_t uint_value;
static int64_t time_value;
static size_t length_value;
static double real_value;
static bool bool_value;

/* Each of these is the JSON for what a getter gave, or NULL if it gave nothing. */
#define AS_UINT(r) ((r) == 0 ? json_integer((json_int_t)uint_value) : NULL)
#define AS_TIME(r) ((r) == 0 ? json_integer(time_value) : NULL)
#define AS_LENGTH(r) ((r) == 0 ? json_integer((json_int_t)length_value) : NULL)
#define AS_REAL(r) ((r) == 0 ? json_real(real_value) : NULL)
#define AS_BOOL(r) ((r) == 0 ? json_boolean(bool_value) : NULL)

/* These fill in `json` from the variable that is named like the object's type. */
#define PUT(key, value) json_object_set_new(json, key, value)
#define TEXT(object, key) PUT(#key, json_string(gpuinfo_##object##_get_##key(object)))
#define ENUM(object, key) PUT(#key, json_integer(gpuinfo_##object##_get_##key(object)))
#define UINT(object, key) PUT(#key, AS_UINT(gpuinfo_##object##_get_##key(object, &uint_value)))
#define TIME(object, key) PUT(#key, AS_TIME(gpuinfo_##object##_get_##key(object, &time_value)))
#define REAL(object, key) PUT(#key, AS_REAL(gpuinfo_##object##_get_##key(object, &real_value)))
#define BOOL(object, key) PUT(#key, AS_BOOL(gpuinfo_##object##_get_##key(object, &bool_value)))
#define LIST(object, item, key)                                                                    \
	for (size_t i = 0; i < gpuinfo_##object##_get_##item##_count(object); i++)                 \
	append(json, key, describe_##item(gpuinfo_##object##_get_##item(object, i)))
#define GPU_INDICES(object)                                                                        \
	for (size_t i = 0; gpuinfo_##object##_get_gpu_index(object, i, &uint_value) == 0; i++)     \
	append(json, "gpus", AS_UINT(0))

static const char *argument(const char *name)
{
	size_t len = strlen(name);

	for (char **pair = arguments; *pair; pair++)
		if (!strncmp(*pair, name, len) && (*pair)[len] == '=')
			return *pair + len + 1;
	return NULL;
}

static uint64_t number_argument(const char *name)
{
	return argument(name) ? strtoull(argument(name), NULL, 10) : 0;
}

/* A list of one string, or an empty list for an empty string. */
static const char *const *list_argument(const char *name, const char *list[2])
{
	const char *value = argument(name);

	list[0] = value && *value ? value : NULL;
	list[1] = NULL;
	return value ? list : NULL;
}

static void append(json_t *json, const char *key, json_t *item)
{
	if (!json_object_get(json, key))
		PUT(key, json_array());
	json_array_append_new(json_object_get(json, key), item);
}

static void describe_readings(json_t *json, const struct gpuinfo_gpu *gpu)
{
	BOOL(gpu, responding);
	UINT(gpu, busy_percent);
	UINT(gpu, memory_used_bytes);
	UINT(gpu, memory_total_bytes);
	REAL(gpu, power_watts);
	REAL(gpu, energy_joules);
	PUT("junction", AS_REAL(gpuinfo_gpu_get_temperature_celsius(gpu, "junction", &real_value)));
	PUT("mclk", AS_UINT(gpuinfo_gpu_get_clock_hz(gpu, "mclk", &uint_value)));
	PUT("thermal", AS_BOOL(gpuinfo_gpu_get_throttled(gpu, "thermal", &bool_value)));
	PUT("temperatures", AS_LENGTH(gpuinfo_gpu_get_length(gpu, "temperatures", &length_value)));
}

static json_t *describe_gpu(const struct gpuinfo_gpu *gpu)
{
	json_t *json = json_object();

	UINT(gpu, index);
	UINT(gpu, vram_bytes);
	ENUM(gpu, verdict);
	TEXT(gpu, serial_number);
	TEXT(gpu, part_number);
	BOOL(gpu, virtual_function);
	PUT("smc", json_string(gpuinfo_gpu_get_firmware_version(gpu, "smc")));
	for (size_t i = 0; gpuinfo_gpu_get_nearest_nic(gpu, i); i++)
		append(json, "nearest_nics", json_string(gpuinfo_gpu_get_nearest_nic(gpu, i)));
	describe_readings(json, gpu);
	return json;
}

static json_t *describe_link(const struct gpuinfo_link *link)
{
	json_t *json = json_object();

	ENUM(link, type);
	UINT(link, weight);
	UINT(link, bandwidth_mb_s);
	return json;
}

static json_t *describe_problem(const struct gpuinfo_problem *problem)
{
	json_t *json = json_object();

	TEXT(problem, code);
	ENUM(problem, severity);
	TEXT(problem, message);
	TIME(problem, since);
	TEXT(problem, pci_address);
	GPU_INDICES(problem);
	return json;
}

static json_t *describe_event(const struct gpuinfo_event *event)
{
	json_t *json = json_object();

	UINT(event, id);
	TIME(event, time);
	TEXT(event, kind);
	TEXT(event, code);
	ENUM(event, severity);
	TEXT(event, message);
	TEXT(event, pci_address);
	UINT(event, uid);
	GPU_INDICES(event);
	return json;
}

static json_t *describe_job(const struct gpuinfo_job *job)
{
	json_t *json = json_object();

	TEXT(job, kind);
	TEXT(job, id);
	TIME(job, started);
	TIME(job, ended);
	LIST(job, gpu, "gpus");
	return json;
}

static json_t *describe_process(const struct gpuinfo_process *process)
{
	json_t *json = json_object();

	UINT(process, pid);
	UINT(process, uid);
	TEXT(process, name);
	TEXT(process, user);
	PUT("job", describe_job(gpuinfo_process_get_job(process)));
	LIST(process, gpu, "gpus");
	return json;
}

static json_t *describe_reply(const struct gpuinfo_reply *reply)
{
	const char *path = argument("path") ? argument("path") : "gpus";
	json_t *json = json_object();

	ENUM(reply, verdict);
	ENUM(reply, healthy);
	ENUM(reply, changes);
	PUT("length", AS_LENGTH(gpuinfo_reply_get_length(reply, path, &length_value)));
	PUT("real", AS_REAL(gpuinfo_reply_get_real(reply, path, &real_value)));
	PUT("link", describe_link(gpuinfo_reply_get_link(reply, number_argument("from"),
							 number_argument("to"))));
	LIST(reply, gpu, "gpus");
	LIST(reply, problem, "problems");
	LIST(reply, event, "events");
	LIST(reply, process, "processes");
	LIST(reply, job, "jobs");
	return json;
}

static int call(const char *method, struct gpuinfo_reply **out)
{
	const char *since = argument("since"), *gpu = argument("gpu"), *lists[2][2];
	const char *const *where = list_argument("where", lists[0]);
	unsigned int flags = number_argument("flags");

	if (!strcmp(method, "query"))
		return gpuinfo_client_query(client, where, out);
	if (!strcmp(method, "topology"))
		return gpuinfo_client_topology(client, out);
	if (!strcmp(method, "match"))
		return gpuinfo_client_match(client, argument("targets"), argument("rocm"), flags,
					    out);
	if (!strcmp(method, "pick"))
		return gpuinfo_client_pick(client, number_argument("count"), where, NULL, 0, flags,
					   out);
	if (!strcmp(method, "status"))
		return gpuinfo_client_status(client, where, flags, out);
	if (!strcmp(method, "health"))
		return gpuinfo_client_health(client, number_argument("expect"), out);
	if (!strcmp(method, "events"))
		return gpuinfo_client_events(client, since, gpu, number_argument("after"),
					     number_argument("limit"), out);
	if (!strcmp(method, "clear"))
		return gpuinfo_client_clear(client, list_argument("gpu", lists[0]),
					    list_argument("code", lists[1]), out);
	if (!strcmp(method, "processes"))
		return gpuinfo_client_processes(client, gpu, argument("job"), out);
	return gpuinfo_client_jobs(client, argument("id"), argument("gpu"), since,
				   number_argument("limit"), out);
}

static void print_reply(struct gpuinfo_reply *reply)
{
	json_t *json = describe_reply(reply);

	json_dumpf(json, stdout, 0);
	putchar('\n');
	fflush(stdout);
	json_decref(json);
	gpuinfo_reply_free(reply);
}

static int print_next_state(void)
{
	struct gpuinfo_reply *reply;
	int r;

	while ((r = gpuinfo_client_receive_reply(client, &reply)) == -EAGAIN)
		poll(&(struct pollfd){ gpuinfo_client_get_fd(client), POLLIN, 0 }, 1, -1);
	if (r == 0)
		print_reply(reply);
	return r;
}

/* Prints the state, the outcome of a wait in which nothing changes, and then the next state. */
static int follow(void)
{
	const char *result;
	int r = gpuinfo_client_subscribe(client);

	if (r == 0)
		r = print_next_state();
	if (r < 0)
		return r;
	gpuinfo_client_set_timeout(client, 1);
	printf("%d\n", gpuinfo_client_wait(client, &result, NULL));
	fflush(stdout);
	return print_next_state();
}

static int run(const char *method)
{
	struct gpuinfo_reply *reply;
	int r;

	if (!strcmp(method, "version"))
		return printf("\"%s\"\n", gpuinfo_version());
	if (!strcmp(method, "subscribe"))
		return follow();
	r = call(method, &reply);
	if (r == 0)
		print_reply(reply);
	return r;
}

int main(int argc, char **argv)
{
	int r;

	if (argc < 2 || gpuinfo_client_open(NULL, &client) < 0)
		return 2;
	arguments = argv + 2;
	r = run(argv[1]);
	if (r < 0)
		printf("%d %s\n", r, gpuinfo_client_get_error(client));
	gpuinfo_client_close(client);
	return r < 0;
}
