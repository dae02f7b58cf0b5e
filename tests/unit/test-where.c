#include "proto/model/where.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>

#define GPU                                                                                        \
	"{\"index\":3,\"usable\":true,\"name\":\"gfx90a\",\"product_name\":\"AMD Instinct "        \
	"MI210\","                                                                                 \
	"\"local_cpus\":\"0-47,96-143\",\"vram_bytes\":68719476736,\"vram_gib\":64,"               \
	"\"chip_id\":29711,\"xgmi_hive\":\"18446744073709551614\",\"grid_max_dim\":[4,5,6],"       \
	"\"isas\":[{\"generic\":false,\"profiles\":[\"base\"]},{\"generic\":true}]}"

/* Returns 1 if @term holds, 0 if not, or a negative errno. */
static int evaluate(const char *term, const json_t *gpu, struct error *err)
{
	json_t *params = json_pack("{s[s]}", "where", term);
	struct where where;
	int r = where_init(&where, NULL, params, err);

	if (r == 0)
		r = where_holds(&where, &(struct gpu_values){ .gpu = gpu });
	where_free(&where);
	json_decref(params);
	return r;
}

static const struct {
	const char *term;
	int outcome;
} cases[] = {
	{ "name=gfx90a", 1 },
	{ " NAME == GFX90A \r", 1 },
	{ "name=gfx90", 0 },
	{ "name=gfx942, gfx90a", 1 },
	{ "name!=gfx942,gfx90a", 0 },
	{ "name>gfx908", 1 },
	{ "name<gfx942", 1 },
	{ "name<gfx1030", 1 },
	{ "product_name='amd instinct mi210'", 1 },
	{ "local_cpus=0-47,96-143", 1 },
	{ "vram_bytes=64G", 1 },
	{ "vram_bytes>63.5 GiB", 1 },
	{ "vram_bytes>=1t", 0 },
	{ "vram_gib>=64G", 1 },
	{ "vram_gib>64", 0 },
	{ "chip_id=0x740f", 1 },
	{ "index=03", 1 },
	{ "xgmi_hive=18446744073709551614", 1 },
	{ "xgmi_hive=18446744073709551615", 0 },
	{ "xgmi_hive>9", 1 },
	{ "grid_max_dim=5", 1 },
	{ "grid_max_dim!=5", 0 },
	{ "isas.generic=true", 1 },
	{ "isas.generic=no", 1 },
	{ "isas.profiles=full", 0 },
	{ "partition=0", 0 },
	{ "partition!=0", 1 },
	{ "partition<1", 0 },
	{ "partition>=0", 0 },
	{ "usable", -EINVAL },
	{ "=1", -EINVAL },
	{ "nmae=gfx90a", -EINVAL },
	{ "name=", -EINVAL },
	{ "name=a,,b", -EINVAL },
	{ "vram_gib>=lots", -EINVAL },
	{ "vram_gib>1,5", -EINVAL },
	{ "vram_gib=>1", -EINVAL },
	{ "usable=maybe", -EINVAL },
	{ "usable>0", -EINVAL },
	{ "isas=1", -EINVAL },
	{ "isas.bogus=1", -EINVAL },
	{ "name.x=1", -EINVAL },
	{ "name=gfx90a,usable=true", -EINVAL },
};

START_TEST(term_has_its_outcome)
{
	json_t *gpu = json_loads(GPU, 0, NULL);
	struct error err;

	ck_assert_msg(evaluate(cases[_i].term, gpu, &err) == cases[_i].outcome, "%s",
		      cases[_i].term);
	json_decref(gpu);
}
END_TEST

START_TEST(mistyped_field_gets_a_suggestion)
{
	struct error err;

	evaluate("vram_gb>1", NULL, &err);
	ck_assert_ptr_nonnull(strstr(err.message, "did you mean 'vram_gib'"));
	evaluate("generic=true", NULL, &err);
	ck_assert_ptr_nonnull(strstr(err.message, "did you mean 'isas.generic'"));
}
END_TEST

START_TEST(operators_agree_with_c)
{
	static const char *const operators[] = { "=", "!=", "<", "<=", ">", ">=" };
	uint64_t seed = 1;

	for (int round = 0; round < 2000; round++) {
		uint64_t base = random_below(&seed, 2) ? 0 : UINT64_MAX - 4;
		uint64_t a = base + random_below(&seed, 4), b = base + random_below(&seed, 4);
		const int expected[] = { a == b, a != b, a<b, a <= b, a> b, a >= b };
		unsigned int op = random_below(&seed, ARRAY_SIZE(operators));
		json_t *gpu = json_pack("{so}", "xgmi_hive", json_sprintf("%ju", (uintmax_t)a));
		struct error err;
		char term[64];

		snprintf(term, sizeof(term), "xgmi_hive%s%ju", operators[op], (uintmax_t)b);
		ck_assert_int_eq(evaluate(term, gpu, &err), expected[op]);
		json_decref(gpu);
	}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("where");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_loop_test(all, term_has_its_outcome, 0, ARRAY_SIZE(cases));
	tcase_add_test(all, mistyped_field_gets_a_suggestion);
	tcase_add_test(all, operators_agree_with_c);
	suite_add_tcase(suite, all);
	return suite;
}
