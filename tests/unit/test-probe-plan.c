/* The node's state machine: when the runtime is asked again. */
#include "random.h"
#include "unit.h"

#include "daemon/inventory/probe-plan.h"

#define SETTLE_MS 30000
#define PERIOD_MS 5000

/* A plan whose first probe has ended at the time 0. */
static struct probe_plan after_first_probe(bool failed)
{
	struct probe_plan plan;

	probe_plan_init(&plan, SETTLE_MS, PERIOD_MS);
	ck_assert_uint_eq(probe_plan_due_at(&plan, false), 0);
	probe_plan_started(&plan);
	probe_plan_ended(&plan, 0, failed);
	return plan;
}

START_TEST(nothing_is_due_without_a_need)
{
	struct probe_plan plan = after_first_probe(false);

	probe_plan_gpus_changed(&plan, 100);
	ck_assert_uint_eq(probe_plan_due_at(&plan, false), PROBE_NEVER);
}
END_TEST

START_TEST(each_change_puts_the_probe_off)
{
	struct probe_plan plan = after_first_probe(false);

	probe_plan_runtime_changed(&plan, 100);
	ck_assert_uint_eq(probe_plan_due_at(&plan, true), 2100);
	probe_plan_gpus_changed(&plan, 200);
	probe_plan_gpus_changed(&plan, 9000);
	probe_plan_runtime_changed(&plan, 9500);
	ck_assert_uint_eq(probe_plan_due_at(&plan, true), 9000 + SETTLE_MS);
	probe_plan_ask(&plan);
	ck_assert_uint_eq(probe_plan_due_at(&plan, false), 0);
}
END_TEST

START_TEST(retries_back_off_to_ten_minutes)
{
	static const unsigned int seconds[] = { 5, 10, 20, 40, 80, 160, 320, 600, 600, 600 };
	struct probe_plan plan = after_first_probe(true);
	uint64_t now = 0;

	for (size_t i = 0; i < sizeof(seconds) / sizeof(*seconds); i++) {
		ck_assert_uint_eq(probe_plan_due_at(&plan, true) - now, seconds[i] * 1000);
		now = probe_plan_due_at(&plan, true);
		probe_plan_started(&plan);
		probe_plan_ended(&plan, now, true);
	}
	probe_plan_gpus_changed(&plan, now);
	ck_assert_uint_eq(probe_plan_due_at(&plan, true), now + SETTLE_MS);
}
END_TEST

START_TEST(a_failure_needs_confirming)
{
	struct probe_plan plan = after_first_probe(true);

	ck_assert(!probe_plan_failure_is_confirmed(&plan, PERIOD_MS, false));
	ck_assert(!probe_plan_failure_is_confirmed(&plan, PERIOD_MS - 1, true));
	ck_assert(probe_plan_failure_is_confirmed(&plan, PERIOD_MS, true));
	probe_plan_started(&plan);
	ck_assert(!probe_plan_failure_is_confirmed(&plan, PERIOD_MS, true));
	probe_plan_ended(&plan, PERIOD_MS, true);
	ck_assert(probe_plan_failure_is_confirmed(&plan, PERIOD_MS, false));
	probe_plan_started(&plan);
	probe_plan_ended(&plan, PERIOD_MS, false);
	ck_assert(!probe_plan_failure_is_confirmed(&plan, UINT64_MAX, true));
}
END_TEST

/* Never two probes, none unasked while the GPUs change, and none put off for ever. */
START_TEST(any_order_of_events_keeps_the_promises)
{
	struct probe_plan plan = after_first_probe(false);
	uint64_t seed = (uint64_t)_i, now = 0, settled_at = 0;
	bool running = false, asked = false;

	for (int step = 0; step < 1000; step++) {
		unsigned int event = random_below(&seed, 8);
		uint64_t due = probe_plan_due_at(&plan, true);

		ck_assert(running ? due == PROBE_NEVER : due <= now + 600000);
		ck_assert(running || (asked ? due == 0 : due >= settled_at));
		now += random_below(&seed, 20000);
		if (event == 0) {
			probe_plan_ask(&plan);
			asked = true;
		} else if (event == 1) {
			probe_plan_gpus_changed(&plan, now);
			settled_at = now + SETTLE_MS;
		} else if (event == 2) {
			probe_plan_runtime_changed(&plan, now);
		} else if (running) {
			probe_plan_ended(&plan, now, event > 4);
			running = false;
		} else if (due <= now) {
			probe_plan_started(&plan);
			running = true;
			asked = false;
		}
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("probe-plan");
	TCase *tests = tcase_create("all");

	tcase_add_test(tests, nothing_is_due_without_a_need);
	tcase_add_test(tests, each_change_puts_the_probe_off);
	tcase_add_test(tests, retries_back_off_to_ten_minutes);
	tcase_add_test(tests, a_failure_needs_confirming);
	tcase_add_loop_test(tests, any_order_of_events_keeps_the_promises, 0, 10);
	suite_add_tcase(suite, tests);
	return suite;
}
