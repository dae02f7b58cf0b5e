#include "client/common/cli.h"
#include "client/common/csv.h"
#include "client/common/host-groups.h"
#include "client/common/hostlist.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

static const struct {
	const char *names[6], *folded;
} hostlists[] = {
	{ { "login" }, "login" },
	{ { "n01", "n02", "n03", "n07" }, "n[01-03,07]" },
	{ { "n9", "n10", "n011" }, "n[9-10,011]" },
	{ { "a1.ib", "a2.ib", "a3", "b" }, "a[1-2].ib,a3,b" },
	{ { "r1n1", "r1n2", "r2n3" }, "r1n[1-2],r2n3" },
	{ { "a\x1b[2J" }, "a\\x1b[2J" },
};

START_TEST(hostnames_fold_as_slurm_reads_them)
{
	json_t *names = json_array();
	struct buffer out = { 0 };

	for (const char *const *name = hostlists[_i].names; *name; name++)
		json_array_append_new(names, json_string(*name));
	hostlist_add(&out, names, HOSTLIST_FOLD_ALL);
	ck_assert_str_eq(buffer_text(&out), hostlists[_i].folded);
	buffer_free(&out);
	json_decref(names);
}
END_TEST

START_TEST(hosts_are_grouped_by_their_answers)
{
	enum {
		KINDS = 500
	};
	struct host_groups *groups = host_groups_new();

	for (int i = 0; i < 2 * KINDS; i++) {
		json_t *answer = json_pack("{si sf}", "kind", i % KINDS, "real", 0.1);

		ck_assert_int_eq(host_groups_add(groups, i < KINDS ? "n10" : "n9", answer),
				 i % KINDS);
		json_decref(answer);
	}
	ck_assert_uint_eq(host_groups_count(groups), KINDS);
	for (int i = 0; i < KINDS; i++) {
		json_t *group = host_groups_get(groups, (size_t)i);
		json_t *expected = json_pack("{s[ss] si sf}", "hostnames", "n9", "n10", "kind", i,
					     "real", 0.1);

		ck_assert(json_equal(group, expected));
		json_decref(expected);
		json_decref(group);
	}
	host_groups_free(groups);
}
END_TEST

START_TEST(long_answers_come_back_whole)
{
	struct host_groups *groups = host_groups_new();
	json_t *list = json_array(), *answer = json_object();

	/* Each answer begins as the one before it did, and the first is empty. */
	for (size_t i = 0; i < 100; i++) {
		json_t *group = host_groups_get(groups, host_groups_add(groups, "n", answer));

		ck_assert_uint_eq(host_groups_count(groups), i + 1);
		json_object_del(group, "hostnames");
		ck_assert(json_equal(group, answer));
		json_decref(group);
		json_array_append_new(list, json_string(i % 3 ? "a" : ",,"));
		json_object_set(answer, "list", list);
	}
	json_decref(answer);
	json_decref(list);
	host_groups_free(groups);
}
END_TEST

START_TEST(csv_cells_stay_text)
{
	static const char *const cells[] = { NULL, "=1+1", "-12.5", "a,\"b\"", "c\nd", "" };
	struct buffer out = { 0 };

	array_foreach(cell, cells)
		csv_add(&out, *cell);
	csv_end_row(&out);
	ck_assert_str_eq(buffer_text(&out), ",'=1+1,-12.5,\"a,\"\"b\"\"\",c\\x0ad,\n");
	buffer_free(&out);
}
END_TEST

START_TEST(csv_lists_of_members_line_up)
{
	json_t *rows =
		json_loads("[{\"a\":{\"b\":1},\"l\":[{\"x\":1},{\"x\":2,\"y\":3}]}]", 0, NULL);
	json_t *constants = json_pack("{ss}", "host", "n1");
	struct buffer out = { 0 };

	csv_add_objects(&out, rows, "host,a.b,l.x,l.y,none.z", constants);
	ck_assert_str_eq(buffer_text(&out), "n1,1,\"1,2\",\",3\",\n");
	buffer_free(&out);
	json_decref(constants);
	json_decref(rows);
}
END_TEST

START_TEST(a_no_outranks_an_unknown)
{
	static const int rising[] = { EXIT_YES, EXIT_UNKNOWN, EXIT_NO, EXIT_USAGE };

	for (size_t low = 0; low < ARRAY_SIZE(rising); low++)
		for (size_t high = low; high < ARRAY_SIZE(rising); high++) {
			ck_assert_int_eq(cli_worse(rising[low], rising[high]), rising[high]);
			ck_assert_int_eq(cli_worse(rising[high], rising[low]), rising[high]);
		}
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("cli");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_loop_test(all, hostnames_fold_as_slurm_reads_them, 0, ARRAY_SIZE(hostlists));
	tcase_add_test(all, hosts_are_grouped_by_their_answers);
	tcase_add_test(all, long_answers_come_back_whole);
	tcase_add_test(all, a_no_outranks_an_unknown);
	tcase_add_test(all, csv_lists_of_members_line_up);
	tcase_add_test(all, csv_cells_stay_text);
	suite_add_tcase(suite, all);
	return suite;
}
