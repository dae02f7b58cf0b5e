#include "proto/util/json.h"
#include "proto/util/range.h"
#include "proto/util/standard-fds.h"
#include "proto/util/text.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static size_t random_bytes(uint64_t *seed, char bytes[16])
{
	static const char awkward[] =
		"\"\\\n\x1b\x7f\xc2\x9b\xe2\x80\xa8\xae\xed\xa0\xf4\x90\xff\xc0 a{";
	size_t len = random_below(seed, 16);

	for (size_t i = 0; i < len; i++)
		bytes[i] = awkward[random_below(seed, sizeof(awkward))];
	bytes[len] = '\0';
	return len;
}

/* jansson is the judge of UTF-8 and of JSON. */
START_TEST(any_bytes_become_a_json_string)
{
	uint64_t seed = 2;

	for (int round = 0; round < 20000; round++) {
		struct buffer out = { 0 };
		char bytes[16];
		size_t len = random_bytes(&seed, bytes);
		json_t *valid = strlen(bytes) == len ? json_string(bytes) : NULL, *parsed;

		buffer_add_json_string(&out, bytes, len);
		parsed = json_loadb(out.data, out.len, JSON_DECODE_ANY, NULL);
		ck_assert(json_is_string(parsed) && (!valid || json_equal(parsed, valid)));
		json_decref(parsed);
		json_decref(valid);
		buffer_free(&out);
	}
}
END_TEST

START_TEST(printable_text_steers_no_terminal)
{
	uint64_t seed = 3;

	for (int round = 0; round < 20000; round++) {
		struct buffer out = { 0 };
		const char *text;
		char bytes[16];
		json_t *valid;

		random_bytes(&seed, bytes);
		text_add_printable(&out, bytes);
		text = buffer_text(&out);
		valid = json_string(text);
		ck_assert(valid && !strpbrk(text, "\n\x1b\x7f") && !strstr(text, "\xc2\x9b") &&
			  !strstr(text, "\xe2\x80\xa8"));
		json_decref(valid);
		buffer_free(&out);
	}
}
END_TEST

static const char *const documents[] = {
	"{\"a\":[],\"b\":{},\"c\\\"\":[[1,-2],{\"d\":null}],\"e\":\"[\",\"f\":\"\\u0000\xc3\xa9\"}",
	"[true,false,0.1,36.0,-273.15,0.30000000000000004,9223372036854775807]",
};

START_TEST(json_is_written_as_it_was_read)
{
	json_t *json = json_loads(documents[_i], JSON_ALLOW_NUL, NULL);
	struct buffer out = { 0 };

	buffer_add_json(&out, json);
	ck_assert_str_eq(buffer_text(&out), documents[_i]);
	buffer_free(&out);
	json_decref(json);
}
END_TEST

static const char *const typos[][2] = {
	{ "qeury", "query" },
	{ "TOPOLOGY", "topology" },
	{ "topo", "topology" },
	{ "zebra", NULL },
};

START_TEST(typo_gets_the_nearest_word)
{
	struct suggestion suggestion = { .typed = typos[_i][0] };

	suggestion_offer(&suggestion, "arch");
	suggestion_offer(&suggestion, "query");
	suggestion_offer(&suggestion, "topology");
	ck_assert_pstr_eq(suggestion.best, typos[_i][1]);
}
END_TEST

/* A list, the ranges that are read from it, and the rest from the first bad item on. */
static const char *const range_lists[][3] = {
	{ "0,4-7", "0-0 4-7 ", "" },
	{ " 1; 2-2,,63\r\n", "1-1 2-2 63-63 ", "" },
	{ "\n", "", "" },
	{ "1,64", "1-1 ", "64" },
	{ "0-64", "", "0-64" },
	{ "3-1,4", "", "3-1,4" },
	{ "1- 2", "", "1- 2" },
	{ "-0", "", "-0" },
	{ "+1", "", "+1" },
	{ "1-2-3", "", "1-2-3" },
	{ "18446744073709551617", "", "18446744073709551617" },
};

START_TEST(ranges_are_read_up_to_the_first_bad_one)
{
	const char *cursor = range_lists[_i][0];
	struct buffer read = { 0 };
	struct range range;
	int r;

	while ((r = range_next(&cursor, 64, &range)) > 0)
		buffer_printf(&read, "%u-%u ", range.first, range.last);
	ck_assert_str_eq(buffer_text(&read), range_lists[_i][1]);
	ck_assert_str_eq(cursor, range_lists[_i][2]);
	ck_assert_int_eq(r, *cursor ? -EINVAL : 0);
	buffer_free(&read);
}
END_TEST

START_TEST(closed_standard_descriptor_is_taken_and_still_fails)
{
	int fd = _i, saved = dup(fd), next, cause;
	char byte = 0;
	ssize_t n;

	close(fd);
	standard_fds_reserve();
	next = dup(saved);
	n = fd == STDIN_FILENO ? read(fd, &byte, 1) : write(fd, &byte, 1);
	cause = errno;
	ck_assert(fd != STDOUT_FILENO || open("/dev/stdout", O_WRONLY) < 0);
	dup2(saved, fd);
	ck_assert_int_gt(next, STDERR_FILENO);
	ck_assert(n < 0 && cause == EBADF);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("text");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_test(all, any_bytes_become_a_json_string);
	tcase_add_test(all, printable_text_steers_no_terminal);
	tcase_add_loop_test(all, json_is_written_as_it_was_read, 0, ARRAY_SIZE(documents));
	tcase_add_loop_test(all, typo_gets_the_nearest_word, 0, ARRAY_SIZE(typos));
	tcase_add_loop_test(all, ranges_are_read_up_to_the_first_bad_one, 0,
			    ARRAY_SIZE(range_lists));
	tcase_add_loop_test(all, closed_standard_descriptor_is_taken_and_still_fails, 0, 3);
	suite_add_tcase(suite, all);
	return suite;
}
