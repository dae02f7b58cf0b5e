#include "client/common/groups.h"
#include "client/common/hostlist.h"
#include "client/common/table.h"
#include "proto/util/text.h"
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
	struct buffer out = { 0 };
	size_t count = 0;

	while (hostlists[_i].names[count])
		count++;
	hostlist_write(hostlists[_i].names, count, &out);
	ck_assert_str_eq(buffer_text(&out), hostlists[_i].folded);
	buffer_free(&out);
}
END_TEST

enum {
	KINDS = 40,
	BODY_BYTES = 100000,
};

static void check_group(const struct group *group, void *data)
{
	int *seen = data;

	ck_assert_uint_eq(group->count, 2);
	ck_assert_str_eq(group->hostnames[0], "n9");
	ck_assert_uint_eq(group->len, BODY_BYTES);
	ck_assert_int_eq(group->body[BODY_BYTES - 1], (*seen)++);
}

START_TEST(groups_hold_beyond_memory)
{
	static char body[BODY_BYTES];
	struct groups groups = { 0 };
	int seen = 0;

	for (int i = 0; i < 2 * KINDS; i++) {
		body[BODY_BYTES - 1] = (char)(i % KINDS);
		groups_add(&groups, i < KINDS ? "n10" : "n9", body, sizeof(body));
	}
	ck_assert_ptr_nonnull(groups.spill);
	groups_finish(&groups, check_group, &seen);
	ck_assert_int_eq(seen, KINDS);
}
END_TEST

START_TEST(long_cell_is_cut_between_characters)
{
	struct buffer name = { 0 }, out = { 0 };
	struct table table = { 0 };
	const char *row;

	for (int i = 0; i < 100; i++)
		buffer_puts(&name, "\xe2\x84\xa2");
	table_add_column(&table, "A", COLUMN_SHRINKS);
	table_add_column(&table, "B", COLUMN_NUMBER);
	table_add(&table, buffer_text(&name));
	table_add_uint(&table, 12);
	table_print(&table, &out);
	row = strchr(buffer_text(&out), '\n') + 1;
	ck_assert_uint_eq(text_width(row, strlen(row) - 1), TERMINAL_WIDTH);
	ck_assert_ptr_nonnull(strstr(row, "\xe2\x84\xa2~  12\n"));
	buffer_free(&name);
	buffer_free(&out);
}
END_TEST

START_TEST(csv_cells_stay_text)
{
	static const char *const cells[] = { "=1+1", "-12.5", "a,\"b\"", "c\nd" };
	struct table table = { 0 };
	struct buffer out = { 0 };

	table_add_column(&table, "x", COLUMN_TEXT);
	array_foreach(cell, cells)
		table_add(&table, *cell);
	table_print_csv(&table, true, &out);
	ck_assert_str_eq(buffer_text(&out), "x\n'=1+1\n-12.5\n\"a,\"\"b\"\"\"\nc\\x0ad\n");
	buffer_free(&out);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("cli");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_loop_test(all, hostnames_fold_as_slurm_reads_them, 0, ARRAY_SIZE(hostlists));
	tcase_add_test(all, groups_hold_beyond_memory);
	tcase_add_test(all, long_cell_is_cut_between_characters);
	tcase_add_test(all, csv_cells_stay_text);
	suite_add_tcase(suite, all);
	return suite;
}
