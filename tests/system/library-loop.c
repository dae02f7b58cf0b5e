/*
 * Uses libgpuinfo from an event loop and across fork(), for test_library_loop.py. It calls only
 * what the first release had, so that it can also be built against that.
 */
#include <err.h>
#include <errno.h>
#include <gpuinfo.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GPUS 8

static struct gpuinfo_client *client;

static void check(int r)
{
	if (r < 0)
		errx(1, "%d %s", r, gpuinfo_client_get_error(client));
}

/* Params that ask for one GPU, with @padding spaces after them. */
static const char *params_for(long index, int padding)
{
	static char params[65536];

	snprintf(params, sizeof(params), "{\"where\":[\"index=%ld\"],\"fields\":[\"index\"]}%*s",
		 index % GPUS, padding, "");
	return params;
}

static void expect_number(const char *result, const char *path, long expected)
{
	struct gpuinfo_reply *reply;
	uint64_t found;

	check(gpuinfo_reply_parse(result, strlen(result), &reply));
	if (gpuinfo_reply_get_uint(reply, path, &found) < 0 || found != (uint64_t)expected)
		errx(1, "%s is not %ld in %s", path, expected, result);
	gpuinfo_reply_free(reply);
}

static void expect_gpu(const char *result, long index)
{
	expect_number(result, "gpus.0.index", index % GPUS);
}

static const char *next_result(void)
{
	const char *result;
	int r;

	while ((r = gpuinfo_client_receive(client, &result, NULL)) == -EAGAIN)
		poll(&(struct pollfd){ gpuinfo_client_get_fd(client), POLLIN, 0 }, 1, -1);
	check(r);
	return result;
}

static void call_for_gpu(long index)
{
	const char *result;

	check(gpuinfo_client_call(client, "query", params_for(index, 0), &result, NULL));
	expect_gpu(result, index);
}

/* Sends until the library refuses or @most have gone, and only then receives. */
static void flood(long most, int padding)
{
	long sent = 0;

	for (; sent < most; sent++) {
		int r = gpuinfo_client_send(client, "query", params_for(sent, padding));

		if (r == -EAGAIN)
			break;
		check(r);
	}
	printf("%ld\n", sent);
	fflush(stdout);
	for (long i = 0; i < sent; i++)
		expect_gpu(next_result(), i);
	call_for_gpu(0);
}

static void start_child(void (*run)(long), long argument)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (pid > 0)
		return;
	run(argument);
	gpuinfo_client_close(client);
	exit(0);
}

static void wait_for_children(void)
{
	int status;

	while (wait(&status) > 0)
		if (status != 0)
			errx(1, "a child failed");
}

static void call_often(long index)
{
	for (int i = 0; i < 200; i++)
		call_for_gpu(index);
}

static void call_in_many_processes(void)
{
	call_for_gpu(0);
	for (long index = 1; index < 4; index++)
		start_child(call_often, index);
	call_often(0);
	wait_for_children();
}

static void find_nothing_due(long index)
{
	const char *result;

	if (gpuinfo_client_get_fd(client) != -1 ||
	    gpuinfo_client_receive(client, &result, NULL) != -ECONNRESET)
		errx(1, "the child has its parent's connection");
	call_for_gpu(index);
}

static void fork_with_result_due(void)
{
	check(gpuinfo_client_send(client, "query", params_for(5, 0)));
	start_child(find_nothing_due, 6);
	wait_for_children();
	expect_gpu(next_result(), 5);
}

static void receive_state(long gpu_count)
{
	expect_number(next_result(), "gpu_count", gpu_count);
}

static void fork_when_subscribed(void)
{
	check(gpuinfo_client_subscribe(client));
	start_child(receive_state, GPUS);
	wait_for_children();
	receive_state(GPUS);
}

int main(int argc, char **argv)
{
	if (argc < 2 || gpuinfo_client_open(NULL, &client) < 0)
		return 2;
	gpuinfo_client_set_timeout(client, -1);
	if (!strcmp(argv[1], "flood"))
		flood(strtol(argv[2], NULL, 10), (int)strtol(argv[3], NULL, 10));
	else if (!strcmp(argv[1], "fork-idle"))
		call_in_many_processes();
	else if (!strcmp(argv[1], "fork-busy"))
		fork_with_result_due();
	else if (!strcmp(argv[1], "fork-subscribed"))
		fork_when_subscribed();
	else
		return 2;
	gpuinfo_client_close(client);
	return 0;
}
