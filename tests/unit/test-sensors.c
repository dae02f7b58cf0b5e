#include "daemon/monitor/counter.h"
#include "daemon/monitor/firmware-readings.h"
#include "daemon/monitor/runtime-pm.h"
#include "proto/util/json.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <errno.h>

#define CASES 100
#define DELAY_MS 5000

/* These are the kernel's attribute ids. */
enum {
	ENERGY = 7,
	TICKS = 9,
	PPT_RESIDENCY = 11,
	XGMI_READ = 29,
	XGMI_STATUS = 31,
	UNKNOWN = 500
};

static void add_number(struct buffer *table, uint64_t value, unsigned int width)
{
	for (unsigned int i = 0; i < width; i++)
		buffer_putc(table, (char)(value >> 8 * i));
}

static struct buffer new_self_describing(void)
{
	struct buffer table = { 0 };

	buffer_add(&table, "\x08\0\x01\x09\0\0\0\0", 8);
	return table;
}

static void add_entry(struct buffer *table, unsigned int attribute, unsigned int width,
		      unsigned int count, uint64_t value)
{
	add_number(table, count | attribute << 10 | 2U * (unsigned int)__builtin_ctz(width) << 20,
		   8);
	while (count--)
		add_number(table, value, width);
	table->data[0] = (char)table->len;
	table->data[1] = (char)(table->len >> 8);
	table->data[4]++;
}

static int parse(const struct buffer *table, struct gpu_metrics *out)
{
	return gpu_metrics_parse((const uint8_t *)table->data, table->len, out);
}

/* Frees @table. */
static json_t *describe(struct firmware_readings *state, struct buffer *table)
{
	json_t *readings = json_object();
	struct gpu_metrics parsed;

	ck_assert_int_eq(parse(table, &parsed), 0);
	firmware_readings_add(state, &parsed, 0, 0, readings);
	buffer_free(table);
	return readings;
}

static void add_unknown_entries(struct buffer *table, uint64_t *seed)
{
	for (unsigned int left = random_below(seed, 5); left; left--)
		add_entry(table, UNKNOWN, 1U << random_below(seed, 4), random_below(seed, 40), 77);
}

START_TEST(an_entry_is_found_among_any_others_and_in_any_width)
{
	uint64_t seed = (uint64_t)_i, value = random_below(&seed, 255);
	unsigned int width = 1U << random_below(&seed, 4);
	struct buffer table = new_self_describing();
	struct gpu_metrics parsed;

	add_unknown_entries(&table, &seed);
	add_entry(&table, ENERGY, width, 1, value);
	add_unknown_entries(&table, &seed);
	add_entry(&table, TICKS, width, 1, UINT64_MAX);
	ck_assert_int_eq(parse(&table, &parsed), 0);
	ck_assert_uint_eq(gpu_metrics_get(&parsed, METRIC_ENERGY), value);
	ck_assert_uint_eq(gpu_metrics_get(&parsed, METRIC_TICKS), METRIC_ABSENT);
	buffer_free(&table);
}
END_TEST

START_TEST(a_table_that_is_cut_short_is_refused_even_if_its_header_agrees)
{
	struct buffer table = new_self_describing();
	uint64_t seed = (uint64_t)_i;
	struct gpu_metrics parsed;

	add_unknown_entries(&table, &seed);
	add_entry(&table, ENERGY, 8, 1, 1);
	while (--table.len) {
		ck_assert_int_eq(parse(&table, &parsed), -EBADMSG);
		table.data[0] = (char)table.len;
		table.data[1] = (char)(table.len >> 8);
		ck_assert_int_eq(parse(&table, &parsed), -EBADMSG);
	}
	buffer_free(&table);
}
END_TEST

START_TEST(one_total_for_all_ports_is_not_taken_for_the_first_ports)
{
	struct firmware_readings *state = firmware_readings_new();
	struct buffer table = new_self_describing();
	json_t *readings, *first;

	add_entry(&table, XGMI_STATUS, 2, 8, 1);
	add_entry(&table, XGMI_READ, 8, 1, 1000);
	readings = describe(state, &table);
	first = json_array_get(json_object_get(readings, "xgmi_links"), 0);
	ck_assert(json_get_bool(first, "up") && !json_object_get(first, "read_bytes"));
	json_decref(readings);
	firmware_readings_free(state);
}
END_TEST

START_TEST(increases_add_up_across_wraps_and_resets)
{
	uint64_t seed = (uint64_t)_i;
	uint32_t counter = UINT32_MAX - random_below(&seed, 1000000);

	for (int i = 0; i < 1000; i++) {
		bool reset = counter > 20000 && counter < INT32_MAX && !random_below(&seed, 20);
		uint32_t step = random_below(&seed, 10000), next = (reset ? 0 : counter) + step;

		ck_assert_uint_eq(counter_increase(counter, next, 4), step);
		counter = next;
	}
}
END_TEST

static double get_real(const json_t *object, const char *key)
{
	return json_real_value(json_object_get(object, key));
}

/* The ticks may be wider than the residency, and both start just before they would wrap. */
START_TEST(time_throttled_is_right_however_often_it_is_read)
{
	struct firmware_readings *state = firmware_readings_new();
	uint64_t seed = (uint64_t)_i, ticks = UINT32_MAX - 20001, held = UINT32_MAX - 30001;
	unsigned int tick_width = random_below(&seed, 2) ? 4 : 8;

	for (int i = 0; i < 200; i++) {
		struct buffer table = new_self_describing();
		uint64_t step =
			2 * (uint64_t)random_below(&seed, random_below(&seed, 2) ? 20 : 3000);
		json_t *readings, *power;

		add_entry(&table, TICKS, tick_width, 1, ticks);
		add_entry(&table, PPT_RESIDENCY, 4, 1, held);
		readings = describe(state, &table);
		power = json_array_get(json_object_get(readings, "throttle"), 0);
		ck_assert_double_eq_tol(get_real(power, "seconds"), (double)held / 1000, 0.1);
		ck_assert(get_real(power, "percent") >= 0 && get_real(power, "percent") <= 100);
		json_decref(readings);
		ticks += step;
		held += 2 * (uint64_t)random_below(&seed, (unsigned int)step / 2 + 1);
	}
	firmware_readings_free(state);
}
END_TEST

/* Returns the time from the end of a job until no read has come for the autosuspend delay. */
static int64_t time_until_suspended(int64_t period_ms, int64_t job_ms, int load_after_job)
{
	int64_t last_use_ms = job_ms;
	struct read_gaps gaps = { 0 };

	for (int64_t now = 1; now <= last_use_ms + DELAY_MS && now < job_ms * 2 + 600000;
	     now += period_ms) {
		json_t *readings;

		if (!read_gaps_allow(&gaps, now))
			continue;
		readings = json_pack("{si}", "busy_percent", now < job_ms ? 100 : load_after_job);
		read_gaps_plan(&gaps, now, DELAY_MS, true, readings);
		json_decref(readings);
		if (now > last_use_ms)
			last_use_ms = now;
	}
	return last_use_ms + DELAY_MS - job_ms;
}

START_TEST(regular_reads_never_keep_an_idle_gpu_awake)
{
	uint64_t seed = (uint64_t)_i;
	int64_t period_ms = 50 + random_below(&seed, 6000), job_ms = random_below(&seed, 200000);
	int64_t delay_ms = DELAY_MS;

	ck_assert_int_le(time_until_suspended(period_ms, job_ms, 3), 2 * delay_ms);
	ck_assert_int_le(time_until_suspended(period_ms, job_ms, 100), 15 * delay_ms);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("sensors");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_loop_test(all, an_entry_is_found_among_any_others_and_in_any_width, 0, CASES);
	tcase_add_loop_test(all, a_table_that_is_cut_short_is_refused_even_if_its_header_agrees, 0,
			    10);
	tcase_add_test(all, one_total_for_all_ports_is_not_taken_for_the_first_ports);
	tcase_add_loop_test(all, increases_add_up_across_wraps_and_resets, 0, 20);
	tcase_add_loop_test(all, time_throttled_is_right_however_often_it_is_read, 0, 20);
	tcase_add_loop_test(all, regular_reads_never_keep_an_idle_gpu_awake, 0, CASES);
	suite_add_tcase(suite, all);
	return suite;
}
