/* The states of a connection. The test is its client, its handler and its loop. */
#include "daemon/server/budget.h"
#include "daemon/server/conn.h"
#include "proto/util/json.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <sys/param.h>
#include <unistd.h>

#define CALL(id, method) "{\"jsonrpc\":\"2.0\",\"id\":" #id ",\"method\":\"" method "\"}"
#define RESULT(id, value) "{\"jsonrpc\":\"2.0\",\"id\":" #id ",\"result\":" value "}"
#define CHANGED(bits) "{\"jsonrpc\":\"2.0\",\"method\":\"changed\",\"params\":[" #bits "]}\n"

/* This is more than a socket holds, and not enough to be throttled for. */
#define LARGE_BYTES (THROTTLE_BYTES_PER_UID / 2)

static const struct ucred peer = { .pid = 7, .uid = 8, .gid = 9 };

static struct {
	uv_loop_t loop;
	struct conn_context context;
	struct conn_totals totals;
	struct rpc_cache cache;
	struct conn *conn; /* NULL once it has closed */
	bool was_dropped;
	int client_fd;
	struct buffer received;

	bool is_ready; /* until then, the method "wait" is deferred */
	struct request last_request;
	unsigned int calls, attached, released;
} test;

static void release(void *state)
{
	ck_assert_ptr_eq(state, &test);
	test.released++;
}

static int answer(void *data UNUSED, struct request *request, json_t **result,
		  struct error *err UNUSED)
{
	test.calls++;
	test.last_request = *request;
	if (!strcmp(request->method, "wait") && !test.is_ready) {
		test.attached += !request->state;
		request->state = &test;
		request->release = release;
		return -EAGAIN;
	}
	request->subscribe = !strcmp(request->method, "subscribe");
	*result = strcmp(request->method, "large") ? json_true()
						   : json_sprintf("%*s", LARGE_BYTES, "");
	return 0;
}

static json_t *describe_changes(void *data UNUSED, unsigned int changes)
{
	return json_pack("[i]", changes);
}

static void on_closed(void *data UNUSED, const char *why)
{
	test.conn = NULL;
	test.was_dropped = why != NULL;
}

static void setup(void)
{
	int fds[2];

	memset(&test, 0, sizeof(test));
	uv_loop_init(&test.loop);
	test.context = (struct conn_context){ .loop = &test.loop,
					      .scheduler = scheduler_new(&test.loop),
					      .quota = quota_new(CONNECTIONS_MAX),
					      .handler = { answer, describe_changes, NULL },
					      .cache = &test.cache,
					      .totals = &test.totals,
					      .on_closed = on_closed };
	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, fds), 0);
	setsockopt(fds[0], SOL_SOCKET, SO_SNDBUF, &(int){ LARGE_BYTES / 8 }, sizeof(int));
	test.conn = conn_new(&test.context, fds[0], peer, NULL);
	test.client_fd = fds[1];
}

static void teardown(void)
{
	if (test.conn)
		conn_close(test.conn);
	ck_assert_uint_eq(test.released, test.attached);
	ck_assert(!test.totals.connections && !test.totals.subscribers);
	scheduler_close(test.context.scheduler);
	quota_free(test.context.quota);
	uv_run(&test.loop, UV_RUN_DEFAULT);
	ck_assert_int_eq(uv_loop_close(&test.loop), 0);
	close(test.client_fd);
	buffer_free(&test.received);
}

/* Runs the loop until the connection waits for us. Each pass takes at least one step. */
static void settle(void)
{
	for (int pass = 0; pass < 32; pass++)
		uv_run(&test.loop, UV_RUN_NOWAIT);
}

static void send_bytes(const char *bytes, size_t len)
{
	ck_assert_int_eq(send(test.client_fd, bytes, len, MSG_NOSIGNAL), len);
	settle();
}

static void send_text(const char *text)
{
	send_bytes(text, strlen(text));
}

/* Returns all that the connection has to say by now. */
static const char *receive(void)
{
	ssize_t n;

	test.received.len = 0;
	do {
		settle();
		n = read(test.client_fd, buffer_reserve(&test.received, LARGE_BYTES), LARGE_BYTES);
		test.received.len += (size_t)MAX(n, 0);
	} while (n > 0);
	return buffer_text(&test.received);
}

static void wake(void)
{
	test.is_ready = true;
	conn_wake(test.conn);
}

START_TEST(request_is_answered_at_its_newline)
{
	send_text(CALL(1, "ping"));
	ck_assert_str_eq(receive(), "");
	send_text("\n");
	ck_assert_str_eq(receive(), RESULT(1, "true") "\n");
	ck_assert_mem_eq(&test.last_request.peer, &peer, sizeof(peer));
}
END_TEST

START_TEST(half_closed_client_is_answered_and_then_closed)
{
	send_text(CALL(1, "wait") "\n" CALL(2, "ping"));
	shutdown(test.client_fd, SHUT_WR);
	settle();
	wake();
	ck_assert_str_eq(receive(), RESULT(1, "true") "\n" RESULT(2, "true") "\n");
	ck_assert(!test.conn && !test.was_dropped);
}
END_TEST

START_TEST(deferred_request_keeps_its_state_and_its_place)
{
	int64_t first_tried_us;

	send_text(CALL(1, "ping") "\n" CALL(2, "wait") "\n");
	first_tried_us = test.last_request.first_tried_us;
	send_text(CALL(3, "ping") "\n");
	ck_assert_str_eq(receive(), RESULT(1, "true") "\n");
	ck_assert_uint_eq(test.calls, 2);

	conn_wake(test.conn);
	ck_assert_str_eq(receive(), "");
	ck_assert(test.calls == 3 && test.attached == 1 && !test.released);
	ck_assert_int_eq(test.last_request.first_tried_us, first_tried_us);

	wake();
	ck_assert_str_eq(receive(), RESULT(2, "true") "\n" RESULT(3, "true") "\n");
	ck_assert(0 < test.last_request.connected_us &&
		  test.last_request.connected_us <= first_tried_us);
	ck_assert(test.released == 1 && !test.last_request.state && test.totals.requests == 3);
}
END_TEST

/* Each leaves the connection in another state. */
static const char *const last_words[] = {
	"",
	"{",
	CALL(1, "wait") "\n",
	CALL(1, "wait") "\n" CALL(2, "ping"),
	CALL(1, "large") "\n",
	CALL(1, "subscribe") "\n",
};

START_TEST(hang_up_closes_it_in_any_state)
{
	send_text(last_words[_i]);
	ck_assert_ptr_nonnull(test.conn);
	shutdown(test.client_fd, SHUT_RDWR);
	settle();
	ck_assert(!test.conn && !test.was_dropped);
}
END_TEST

START_TEST(nothing_is_answered_while_a_reply_is_unread)
{
	send_text(CALL(1, "large") "\n" CALL(2, "ping") "\n");
	ck_assert_uint_eq(test.calls, 1);
	receive();
	ck_assert_uint_eq(test.received.len,
			  LARGE_BYTES + strlen(RESULT(1, "\"\"") "\n" RESULT(2, "true") "\n"));
}
END_TEST

START_TEST(only_a_subscriber_is_notified_even_if_half_closed)
{
	conn_announce(test.conn, 1);
	send_text(CALL(1, "subscribe") "\n");
	ck_assert_str_eq(receive(), RESULT(1, "true") "\n");
	shutdown(test.client_fd, SHUT_WR);
	settle();
	conn_announce(test.conn, 2);
	ck_assert_str_eq(receive(), CHANGED(2));
	ck_assert_uint_eq(test.totals.subscribers, 1);
}
END_TEST

START_TEST(slow_subscriber_gets_its_changes_as_one)
{
	send_text(CALL(1, "subscribe") "\n" CALL(2, "large") "\n");
	conn_announce(test.conn, 1);
	settle();
	conn_announce(test.conn, 4);
	ck_assert_pstr_eq(strstr(receive(), "\"}\n"), "\"}\n" CHANGED(5));
}
END_TEST

START_TEST(notification_waits_for_the_end_of_a_batch)
{
	send_text("[" CALL(1, "subscribe") "," CALL(2, "wait") "]\n");
	conn_announce(test.conn, 1);
	settle();
	wake();
	ck_assert_str_eq(receive(), "[" RESULT(1, "true") "," RESULT(2, "true") "]\n" CHANGED(1));
}
END_TEST

START_TEST(dropped_client_is_told_why)
{
	send_text(CALL(1, "wait") "\n");
	conn_drop(test.conn, RPC_BUSY, "the reason");
	ck_assert(strstr(receive(), "the reason") && test.was_dropped);
}
END_TEST

START_TEST(refusal_never_lands_inside_a_reply)
{
	send_text("[" CALL(1, "ping") "," CALL(2, "wait") "]\n");
	conn_drop(test.conn, RPC_BUSY, "the reason");
	ck_assert_str_eq(receive(), "[" RESULT(1, "true"));
}
END_TEST

/* Requests, and the replies that they are due. */
static const char *const exchanges[][2] = {
	{ CALL(1, "ping") "\n", RESULT(1, "true") "\n" },
	{ CALL(2, "wait") "\r\n", RESULT(2, "true") "\n" },
	{ "[" CALL(3, "wait") " , " CALL(4, "wait") "]\n",
	  "[" RESULT(3, "true") "," RESULT(4, "true") "]\n" },
	{ "{\"jsonrpc\":\"2.0\",\"method\":\"wait\"}\n", "" },
	{ " \n", "" },
};

START_TEST(replies_do_not_depend_on_timing)
{
	struct buffer requests = { 0 }, expected = { 0 }, replies = { 0 };
	uint64_t seed = (uint64_t)_i + 1;

	for (int i = 0; i < 40; i++) {
		const char *const *exchange = exchanges[random_below(&seed, ARRAY_SIZE(exchanges))];

		buffer_puts(&requests, exchange[0]);
		buffer_puts(&expected, exchange[1]);
	}
	for (size_t sent = 0, len; sent < requests.len; sent += len) {
		len = 1 + random_below(&seed, 200);
		len = MIN(len, requests.len - sent);
		test.is_ready = random_below(&seed, 2);
		if (random_below(&seed, 2))
			conn_wake(test.conn);
		send_bytes(requests.data + sent, len);
		if (random_below(&seed, 2))
			buffer_puts(&replies, receive());
	}
	wake();
	shutdown(test.client_fd, SHUT_WR);
	while (test.conn)
		buffer_puts(&replies, receive());
	ck_assert_str_eq(buffer_text(&replies), buffer_text(&expected));
	buffer_free(&requests);
	buffer_free(&expected);
	buffer_free(&replies);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("conn");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_checked_fixture(all, setup, teardown);
	tcase_add_test(all, request_is_answered_at_its_newline);
	tcase_add_test(all, half_closed_client_is_answered_and_then_closed);
	tcase_add_test(all, deferred_request_keeps_its_state_and_its_place);
	tcase_add_loop_test(all, hang_up_closes_it_in_any_state, 0, ARRAY_SIZE(last_words));
	tcase_add_test(all, nothing_is_answered_while_a_reply_is_unread);
	tcase_add_test(all, only_a_subscriber_is_notified_even_if_half_closed);
	tcase_add_test(all, slow_subscriber_gets_its_changes_as_one);
	tcase_add_test(all, notification_waits_for_the_end_of_a_batch);
	tcase_add_test(all, dropped_client_is_told_why);
	tcase_add_test(all, refusal_never_lands_inside_a_reply);
	tcase_add_loop_test(all, replies_do_not_depend_on_timing, 0, 20);
	suite_add_tcase(suite, all);
	return suite;
}
