/*
 * Many clients at once, each comparing every reply with the right one, byte for byte.
 *
 *   crowd SOCKET CLIENTS REQUESTS-EACH WINDOW SECONDS < CASES
 *
 * CASES has pairs of lines: what follows the id in a request, and in its reply. A client keeps up
 * to WINDOW requests in flight. Prints the number of right replies; anything else is fatal.
 */
#include "proto/util/alloc.h"
#include "proto/util/buffer.h"
#include "proto/wire/protocol.h"

#include <err.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <unistd.h>

#define CASES_MAX 32
#define EVENTS_MAX 256

struct client {
	int fd;
	long first_id, asked, answered;
	struct buffer unsent;
	size_t matched; /* of the next reply */
};

static char *requests[CASES_MAX], *replies[CASES_MAX];
static long case_count, requests_each, window, right;

static void read_cases(void)
{
	while (case_count < CASES_MAX &&
	       getline(&requests[case_count], &(size_t){ 0 }, stdin) > 0 &&
	       getline(&replies[case_count], &(size_t){ 0 }, stdin) > 0)
		case_count++;
}

static void add_message(struct buffer *out, long id, char *const *tails)
{
	buffer_puts(out, REPLY_PREFIX);
	buffer_add_uint(out, (uint64_t)id);
	buffer_puts(out, tails[id % case_count]);
}

/* Whatever the socket does not take now goes after the next reply. */
static void ask(struct client *client)
{
	ssize_t n;

	while (client->asked < requests_each && client->asked - client->answered < window)
		add_message(&client->unsent, client->first_id + client->asked++, requests);
	if (!client->unsent.len)
		return;
	n = send(client->fd, client->unsent.data, client->unsent.len, MSG_DONTWAIT | MSG_NOSIGNAL);
	if (n < 0 && errno != EAGAIN)
		err(EXIT_FAILURE, "request %ld", client->first_id + client->answered);
	buffer_consume(&client->unsent, n < 0 ? 0 : (size_t)n);
}

/* Returns how many of the bytes belong to the reply that is due. */
static size_t compare(struct client *client, const char *bytes, size_t len)
{
	static struct buffer due;
	long id = client->first_id + client->answered;

	due.len = 0;
	add_message(&due, id, replies);
	if (len > due.len - client->matched)
		len = due.len - client->matched;
	if (client->answered == client->asked || memcmp(bytes, due.data + client->matched, len))
		errx(EXIT_FAILURE, "wrong reply to request %ld: %.*s", id, (int)len, bytes);
	client->matched += len;
	if (client->matched == due.len) {
		client->matched = 0;
		client->answered++;
		right++;
	}
	return len;
}

static void receive(struct client *client)
{
	static char bytes[1 << 16];
	ssize_t n = recv(client->fd, bytes, sizeof(bytes), 0);

	if (n <= 0)
		errx(EXIT_FAILURE, "request %ld was lost", client->first_id + client->answered);
	for (size_t done = 0; done < (size_t)n;)
		done += compare(client, bytes + done, (size_t)n - done);
}

static void join(struct client *client, const char *path, int epoll)
{
	struct epoll_event event = { EPOLLIN, { .ptr = client } };
	struct sockaddr_un address;

	client->fd = socket(AF_UNIX, SOCK_STREAM, 0);
	if (client->fd < 0 || socket_address(path, &address) < 0 ||
	    connect(client->fd, (struct sockaddr *)&address, sizeof(address)) < 0 ||
	    epoll_ctl(epoll, EPOLL_CTL_ADD, client->fd, &event) < 0)
		err(EXIT_FAILURE, "%s", path);
}

static void converse(int epoll, long total)
{
	struct epoll_event events[EVENTS_MAX];

	while (right < total) {
		int count = epoll_wait(epoll, events, EVENTS_MAX, -1);

		for (int i = 0; i < count; i++) {
			receive(events[i].data.ptr);
			ask(events[i].data.ptr);
		}
	}
}

int main(int argc, char **argv)
{
	static struct client *clients;
	int epoll = epoll_create1(0);
	long count;

	if (argc == 6)
		read_cases();
	if (!case_count)
		errx(2, "usage: crowd SOCKET CLIENTS REQUESTS-EACH WINDOW SECONDS < CASES");
	count = strtol(argv[2], NULL, 10);
	requests_each = strtol(argv[3], NULL, 10);
	window = strtol(argv[4], NULL, 10);
	alarm((unsigned int)strtoul(argv[5], NULL, 10));
	clients = xcalloc((size_t)count, sizeof(*clients));
	for (long i = 0; i < count; i++) {
		/* The 1 makes neighbours start with different cases. */
		clients[i].first_id = i * (requests_each + 1);
		join(&clients[i], argv[1], epoll);
	}
	for (long i = 0; i < count; i++)
		ask(&clients[i]);
	converse(epoll, count * requests_each);
	printf("%ld\n", right);
	return EXIT_SUCCESS;
}
