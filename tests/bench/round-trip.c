/*
 * One client for every server that the benchmarks compare. It prints the seconds that a call takes.
 *
 *   round-trip bare SOCKET CALLS NEWLINES <REQUESTS   requests end with NULs, and are sent in turn
 *   round-trip raw SOCKET CALLS METHOD PARAMS         through gpuinfo_client_call()
 *   round-trip parsed SOCKET CALLS METHOD PARAMS      and then gpuinfo_reply_parse()
 */
#include "proto/util/buffer.h"
#include "proto/util/clock.h"
#include "proto/wire/protocol.h"

#include <err.h>
#include <gpuinfo.h>
#include <stdio.h>
#include <unistd.h>

#define PAGE_BYTES 4096

static struct buffer input;
static char scratch[1 << 20];

static void read_input(void)
{
	ssize_t n;

	while ((n = read(STDIN_FILENO, scratch, sizeof(scratch))) > 0)
		buffer_add(&input, scratch, (size_t)n);
	buffer_text(&input);
}

static int open_socket(const char *path)
{
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	struct sockaddr_un address;

	if (socket_address(path, &address) < 0 ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		err(1, "%s", path);
	return fd;
}

static void read_reply(int fd, char *into, long newlines)
{
	while (newlines) {
		ssize_t n = read(fd, into, sizeof(scratch) - PAGE_BYTES);

		if (n <= 0 || memmem(into, n < 48 ? (size_t)n : 48, "\"error\"", 7))
			errx(1, "no result");
		for (char *s = into; (s = memchr(s, '\n', (size_t)(into + n - s))); s++)
			newlines--;
	}
}

/*
 * Some CPUs copy many times slower at a few offsets within a page. The buffer moves from call to
 * call, so that no server wins or loses by the exact length of its reply.
 */
static void call_bare(int fd, long calls, long newlines)
{
	for (const char *request = input.data; calls--; request += strlen(request) + 1) {
		if (request >= input.data + input.len)
			request = input.data;
		if (write(fd, request, strlen(request)) < 0)
			err(1, "write");
		read_reply(fd, scratch + calls * 67 % PAGE_BYTES, newlines);
	}
}

static void call_library(const char *path, long calls, char **request, bool parse)
{
	struct gpuinfo_reply *reply = NULL;
	struct gpuinfo_client *client;
	const char *result;
	size_t len;

	if (gpuinfo_client_open(path, &client) < 0)
		errx(1, "cannot connect to %s", path);
	while (calls--) {
		if (gpuinfo_client_call(client, request[0], request[1], &result, &len) < 0 ||
		    (parse && gpuinfo_reply_parse(result, len, &reply) < 0))
			errx(1, "%s", gpuinfo_client_get_error(client));
		gpuinfo_reply_free(reply);
	}
	gpuinfo_client_close(client);
}

int main(int argc, char **argv)
{
	long calls = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
	int64_t started_us;

	read_input();
	started_us = clock_now_us();
	if (argc == 5 && !strcmp(argv[1], "bare"))
		call_bare(open_socket(argv[2]), calls, strtol(argv[4], NULL, 10));
	else if (argc == 6)
		call_library(argv[2], calls, argv + 4, !strcmp(argv[1], "parsed"));
	else
		errx(2, "see the top of round-trip.c for the usage");
	printf("%.9f\n", (double)(clock_now_us() - started_us) / 1e6 / (double)calls);
	return 0;
}
