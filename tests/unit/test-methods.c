/* What the methods make of live data, in cases that are hard to bring about in a daemon. */
#include "tests/fuzz/node.h"
#include "tests/unit/unit.h"

/* The node has GPUs 0 and 1 of one target, and 2 and 3 of two others. */
static const struct {
	const char *params, *processes;
	int code;
	const char *picked;
} picks[] = {
	{ "{\"count\":2,\"free\":true}", "[]", 0, "0,1" },
	{ "{\"count\":1,\"free\":true}", "[{\"gpus\":[{\"index\":0}]}]", 0, "1" },
	{ "{\"count\":1,\"free\":true}", "[{\"gpus\":[]}]", 0, "0" },
	{ "{\"count\":4,\"free\":true}", "[{\"gpus\":[{\"index\":3}]}]", 0, NULL },
	{ "{\"count\":1,\"free\":true}", NULL, -ENODATA, NULL },
	{ "{\"count\":1,\"free\":true}", "[{\"pid\":1}]", -ENODATA, NULL },
	{ "{\"count\":1,\"free\":true}", "[{\"gpus\":[{}]}]", -ENODATA, NULL },
	{ "{\"count\":1,\"free\":false}", NULL, 0, "0" },
	{ "{\"count\":1,\"free\":1}", "[]", -EINVAL, NULL },
};

START_TEST(gpu_is_free_only_if_that_is_known)
{
	json_t *params = json_loads(picks[_i].params, 0, NULL), *result = NULL;
	json_t *processes = json_loads(picks[_i].processes, 0, NULL);
	const struct live live = { .readings = fixed_readings, .processes = processes };
	const struct call call = { fixed_inventory(), params, .live = &live };
	struct error err;

	ck_assert_int_eq(method_run(method_find("pick"), &call, &result, &err), picks[_i].code);
	ck_assert_pstr_eq(json_get_text(result, "rocr_visible_devices"), picks[_i].picked);
	json_decref(result);
	json_decref(processes);
	json_decref(params);
}
END_TEST

static const struct {
	const char *method, *params;
	unsigned int needs;
} needs[] = {
	{ "query", "{}", 0 },
	{ "status", "{}", NEEDS_READINGS },
	{ "pick", "{\"where\":\"vram_gib>1\",\"free\":false}", 0 },
	{ "pick", "{\"where\":[\"vram_gib>1\",\"busy_percent<5\"]}", NEEDS_READINGS },
	{ "pick", "{\"free\":true}", NEEDS_PROCESSES },
	{ "pick", "{\"where\":\"temperatures.celsius<60\",\"free\":true}",
	  NEEDS_READINGS | NEEDS_PROCESSES },
	{ "pick", "{\"where\":7}", 0 },
};

START_TEST(call_needs_only_what_its_params_name)
{
	json_t *params = json_loads(needs[_i].params, 0, NULL);

	ck_assert_uint_eq(method_needs(method_find(needs[_i].method), params), needs[_i].needs);
	json_decref(params);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("methods");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_loop_test(all, gpu_is_free_only_if_that_is_known, 0, ARRAY_SIZE(picks));
	tcase_add_loop_test(all, call_needs_only_what_its_params_name, 0, ARRAY_SIZE(needs));
	suite_add_tcase(suite, all);
	return suite;
}
