#include "random.h"
#include "unit.h"

#include "proto/util/times.h"

#include <errno.h>
#include <stdlib.h>

#define NOW_MS INT64_C(1798859045000) /* 2027-01-02T03:04:05Z */

static const struct {
	const char *text;
	int64_t ms_ago;
} times[] = {
	{ "90", 90000 },
	{ "250ms", 250 },
	{ " 5 Min ", 300000 },
	{ "1.5h", 5400000 },
	{ "1h30m", 5400000 },
	{ "1 day 2 hours", 93600000 },
	{ "2027-01-02T03:04:05Z", 0 },
	{ "2027-01-02t03:04:04.75z", 250 },
	{ "2027-01-02 04:04:05+01:00", 0 },
	{ "2027-01-01T22:04:00 -0500", 5000 },
	{ "2027-01-02 05:04", 5000 }, /* local, two hours east */
	{ "2027-01-02", 18245000 },
	{ "today", 18245000 },
	{ "Yesterday 22:00", 25445000 },
};

static const char *const mistakes[] = { "",	      "h",
					"-5m",	      "5 5",
					"1e3",	      "0x10",
					"5 months",   "1..2s",
					"nan",	      "999999999d",
					"2027-02-30", "2027-01-02T25:00",
					"01/02/2027", "2027-01-02T03:04:05Z and more" };

START_TEST(reads_what_people_type)
{
	struct error err;
	int64_t ms;

	setenv("TZ", "EET-2", 1);
	ck_assert_int_eq(time_parse(times[_i].text, NOW_MS, &ms, &err), 0);
	ck_assert_int_eq(NOW_MS - ms, times[_i].ms_ago);
}
END_TEST

START_TEST(yesterday_can_be_last_year)
{
	int64_t day_ms = INT64_C(86400000), ms, expected_ms;
	struct error err;

	setenv("TZ", "EET-2", 1);
	ck_assert_int_eq(time_parse("yesterday", NOW_MS - day_ms, &ms, &err), 0);
	ck_assert_int_eq(time_parse("2026-12-31", 0, &expected_ms, &err), 0);
	ck_assert_int_eq(ms, expected_ms);
}
END_TEST

START_TEST(refuses_the_rest)
{
	struct error err;
	int64_t ms;

	ck_assert_int_eq(time_parse(mistakes[_i], NOW_MS, &ms, &err), -EINVAL);
}
END_TEST

START_TEST(reads_back_what_it_writes)
{
	uint64_t seed = 1;

	for (int i = 0; i < 1000; i++) {
		int64_t written = (int64_t)random_below(&seed, UINT32_MAX) * 1000, read;
		json_t *text = time_format(written);
		struct error err;

		ck_assert_int_eq(time_parse(json_string_value(text), 0, &read, &err), 0);
		ck_assert_int_eq(read, written);
		json_decref(text);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("times");
	TCase *tests = tcase_create("all");

	tcase_add_loop_test(tests, reads_what_people_type, 0, ARRAY_SIZE(times));
	tcase_add_loop_test(tests, refuses_the_rest, 0, ARRAY_SIZE(mistakes));
	tcase_add_test(tests, yesterday_can_be_last_year);
	tcase_add_test(tests, reads_back_what_it_writes);
	suite_add_tcase(suite, tests);
	return suite;
}
