#include "daemon/health/vitals.h"
#include "proto/util/json.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>

#define START_MS 1000
#define MINUTE_MS 60000
#define WARNING "warning sensor_read_failed;"
#define UNRESPONSIVE "error gpu_unresponsive;"

static struct vitals vitals;

static void forget(void)
{
	vitals_free(&vitals);
	vitals = (struct vitals){ 0 };
}

static const char *verdict(void)
{
	static char text[256];
	json_t *problems = json_array(), *problem;
	size_t i, len = 0;

	*text = '\0';
	vitals_report(&vitals, "0000:03:00.0", problems);
	json_array_foreach(problems, i, problem)
		len += (size_t)snprintf(text + len, sizeof(text) - len, "%s %s;",
					json_get_text(problem, "severity"),
					json_get_text(problem, "code"));
	json_decref(problems);
	return text;
}

static const char *after_pass(int64_t at_ms, bool answered, int error)
{
	struct sample pass = { .answered = answered, .error = error };

	vitals_record(&vitals, &pass, START_MS + at_ms, false);
	return verdict();
}

START_TEST(a_minute_of_failures_is_an_error)
{
	ck_assert_str_eq(after_pass(0, false, -EPERM), WARNING);
	ck_assert_str_eq(after_pass(MINUTE_MS - 1, false, -EPERM), WARNING);
	ck_assert_str_eq(after_pass(MINUTE_MS, false, -EPERM), UNRESPONSIVE);
	ck_assert_str_eq(after_pass(MINUTE_MS + 1, true, 0), "");
}
END_TEST

START_TEST(an_answer_starts_the_minute_again)
{
	after_pass(0, false, -EPERM);
	after_pass(1, true, 0);
	ck_assert_str_eq(after_pass(MINUTE_MS, false, -EPERM), WARNING);
}
END_TEST

START_TEST(one_broken_sensor_stays_a_warning)
{
	after_pass(0, true, -EIO);
	ck_assert_str_eq(after_pass(MINUTE_MS, true, -EIO), WARNING);
}
END_TEST

START_TEST(a_read_that_hangs_for_a_minute_is_an_error)
{
	vitals_record_overdue(&vitals, START_MS, START_MS + MINUTE_MS - 1);
	ck_assert_str_eq(verdict(), WARNING);
	vitals_record_overdue(&vitals, START_MS, START_MS + MINUTE_MS);
	ck_assert_str_eq(verdict(), UNRESPONSIVE);
	vitals_record(&vitals, &(struct sample){ .answered = true }, START_MS, true);
	ck_assert_str_eq(verdict(), WARNING);
}
END_TEST

/* Counters fall at a reset, and a block can be missing from a pass. */
START_TEST(any_rise_between_two_readings_is_an_error)
{
	uint64_t seed = (uint64_t)_i + 1;
	int last = -1;
	bool rose = false;

	for (int i = 0; i < 5; i++) {
		int count = (int)random_below(&seed, 4) - 1;
		struct sample pass = { .answered = true };

		if (count >= 0) {
			pass.readings = json_pack("{s[{ss si}]}", "ecc", "block", "umc",
						  "uncorrectable", count);
			rose |= last >= 0 && count > last;
			last = count;
		}
		vitals_record(&vitals, &pass, START_MS + i, false);
		json_decref(pass.readings);
		ck_assert_str_eq(verdict(), rose       ? "error ecc_errors_rose;"
					    : last > 0 ? "warning ecc_errors_earlier;"
						       : "");
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("vitals");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_checked_fixture(all, NULL, forget);
	tcase_add_test(all, a_minute_of_failures_is_an_error);
	tcase_add_test(all, an_answer_starts_the_minute_again);
	tcase_add_test(all, one_broken_sensor_stays_a_warning);
	tcase_add_test(all, a_read_that_hangs_for_a_minute_is_an_error);
	tcase_add_loop_test(all, any_rise_between_two_readings_is_an_error, 0, 50);
	suite_add_tcase(suite, all);
	return suite;
}
