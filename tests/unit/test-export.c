#include "client/cli/export/format.h"
#include "client/cli/export/names.h"
#include "proto/util/json.h"
#include "tests/unit/unit.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#define ROUNDS 2000
#define GPUS 6

#define K8S_NAME "[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"
#define SLURM_NAME "[a-z][a-z0-9_]{0,62}"

static unsigned int seed;

static size_t draw(size_t limit)
{
	return (size_t)rand_r(&seed) % limit;
}

static json_t *draw_text(size_t pieces_max)
{
	static const char *const pieces[] = { "gfx", "MI", "9", "0", " ",  "-",	 "_", ".",
					      ",",   "=",  ":", "+", "\n", "\"", "#", "\\",
					      "&",   "[",  "/", "™", "é",  "a" };
	struct buffer text = { 0 };
	json_t *json;

	for (size_t n = draw(pieces_max); n; n--)
		buffer_puts(&text, pieces[draw(ARRAY_SIZE(pieces))]);
	json = json_string(buffer_text(&text));
	buffer_free(&text);
	return json;
}

static json_t *new_gpu(size_t index, bool usable, json_t *name)
{
	return json_pack("{si sb so so}", "index", (int)index, "usable", usable, "name", name,
			 "render_node", json_sprintf("/dev/dri/renderD%zu", 128 + index));
}

static json_t *draw_hostile_gpus(void)
{
	static const char *const keys[] = { "product_name", "generic_family",
					    "compute_partition_mode", "memory_partition_mode" };
	json_t *gpus = json_array();

	for (size_t i = 0, count = 1 + draw(3); i < count; i++) {
		json_t *gpu = new_gpu(i, true, draw_text(24));

		array_foreach(key, keys)
			json_put(gpu, *key, draw_text(120));
		json_put(gpu, "sramecc", json_boolean(draw(2)));
		json_put(gpu, "vram_gib", json_integer((json_int_t)draw(300)));
		json_array_append_new(gpus, gpu);
	}
	return gpus;
}

/* Takes @gpus. */
static int export_gpus(const struct format *format, json_t *gpus, bool constrain,
		       struct buffer *out)
{
	struct format_options options = { .constrain_devices = constrain };
	struct cli cli = { .from = json_array() };
	struct inventory *inventory;
	struct error err;
	int r = inventory_new(json_pack("{si ss sb so}", "schema", 1, "hostname", "n", "healthy",
					true, "gpus", gpus),
			      &inventory, &err);

	ck_assert_msg(r == 0, "%s", err.message);
	out->len = 0;
	r = format->write(&(struct format_input){ &cli, &options, inventory }, out, &err);
	inventory_unref(inventory);
	json_decref(cli.from);
	return r;
}

static void assert_lines_always_match(const struct format *format, const char *pattern)
{
	struct buffer out = { 0 };
	size_t lines = 0;
	regex_t regex;

	seed = 1;
	ck_assert_int_eq(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
	for (int round = 0; round < ROUNDS; round++) {
		if (export_gpus(format, draw_hostile_gpus(), true, &out) == -ENOTSUP)
			continue;
		for (char *rest = buffer_text(&out); rest && *rest; lines++) {
			const char *line = strsep(&rest, "\n");

			if (regexec(&regex, line, 0, NULL, 0))
				ck_abort_msg("round %d: %s", round, line);
		}
	}
	ck_assert_uint_gt(lines, ROUNDS / 2);
	regfree(&regex);
	buffer_free(&out);
}

START_TEST(labels_are_always_valid)
{
	assert_lines_always_match(&nfd_format,
				  "^gpuinfo[.]feature[.]node[.]kubernetes[.]io/" K8S_NAME
				  "=" K8S_NAME "$");
}
END_TEST

START_TEST(types_and_features_are_always_valid)
{
	assert_lines_always_match(&slurm_node_format,
				  "^Gres=gpu:" SLURM_NAME ":[1-3](,gpu:" SLURM_NAME
				  ":[1-3])* Features=" SLURM_NAME "(," SLURM_NAME ")*$");
	assert_lines_always_match(&slurm_gres_format,
				  "^(AutoDetect=off|Name=gpu Type=" SLURM_NAME
				  " File=/dev/dri/renderD[0-9]+ Flags=amd_gpu_env)$");
}
END_TEST

START_TEST(names_stay_readable)
{
	static const char *const rows[][3] = {
		{ "AMD Radeon™ RX 7900 XTX", "AMD_Radeon_RX_7900_XTX", "amd_radeon_rx_7900_xtx" },
		{ "gfx9-4-generic", "gfx9-4-generic", "gfx9_4_generic" },
		{ "780M (v1.2)\n", "780M_v1.2", "gpu780m_v1_2" },
		{ "-™-", "", "" },
	};
	char name[NAME_LENGTH_MAX + 1];

	array_foreach(row, rows) {
		ck_assert_str_eq(name_for_kubernetes((*row)[0], name), (*row)[1]);
		ck_assert_str_eq(name_for_slurm((*row)[0], name), (*row)[2]);
	}
}
END_TEST

/* A letter for each GPU: its type, or "-" if it is unusable. */
static json_t *gpus_of(const char *layout)
{
	json_t *gpus = json_array();

	for (size_t i = 0; layout[i]; i++)
		json_array_append_new(
			gpus, new_gpu(i, layout[i] != '-', json_sprintf("gfx90%c", layout[i])));
	return gpus;
}

/* Slurm's own order of the usable GPUs: type by type, as each first appears. */
static size_t slurm_order(const char *layout, size_t *order)
{
	size_t count = 0;

	for (const char *type = layout; *type; type++)
		for (size_t i = 0; *type != '-' && strchr(layout, *type) == type && layout[i]; i++)
			if (layout[i] == *type)
				order[count++] = i;
	return count;
}

/* The GPU behind ROCR_VISIBLE_DEVICES in a job that has Slurm's device @number alone. */
static size_t seen_by_job(const char *layout, const size_t *order, size_t number, bool constrain)
{
	size_t first_open = 0;

	while (first_open != order[number] && layout[first_open] != '-')
		first_open++;
	return constrain ? first_open : number;
}

static void check_layout(const char *layout, bool constrain, struct buffer *out)
{
	int r = export_gpus(&slurm_gres_format, gpus_of(layout), constrain, out);
	size_t order[GPUS], count = slurm_order(layout, order);
	const char *text = buffer_text(out);
	bool right = count > 0;

	for (size_t number = 0; number < count; number++)
		right &= seen_by_job(layout, order, number, constrain) == order[number];
	ck_assert_msg(r == (right ? 0 : -ENOTSUP), "%s gave %d", layout, r);
	for (size_t number = 0; right && number < count; number++) {
		char file[32];

		snprintf(file, sizeof(file), "renderD%zu ", 128 + order[number]);
		text = strstr(text, file);
		ck_assert_msg(text, "%s: %s is out of place", layout, file);
	}
}

START_TEST(refuses_exactly_the_nodes_where_a_job_would_get_another_gpu)
{
	struct buffer out = { 0 };

	for (unsigned int bits = 0; bits < 1 << 2 * GPUS; bits++) {
		char layout[GPUS + 1] = "";

		for (int i = 0; i < GPUS; i++)
			layout[i] = "abc-"[bits >> 2 * i & 3];
		check_layout(layout, false, &out);
		check_layout(layout, true, &out);
	}
	buffer_free(&out);
}
END_TEST

START_TEST(refuses_a_file_that_nfd_would_ignore)
{
	json_t *gpus = json_array();
	struct buffer out = { 0 };

	for (size_t i = 0; i < 1000; i++)
		json_array_append_new(gpus, new_gpu(i, true, json_sprintf("gfx%zu", 1000 + i)));
	ck_assert_int_eq(export_gpus(&nfd_format, gpus, false, &out), -ENOTSUP);
	buffer_free(&out);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("export");
	TCase *tests = tcase_create("export");

	tcase_set_timeout(tests, 60);
	tcase_add_test(tests, labels_are_always_valid);
	tcase_add_test(tests, types_and_features_are_always_valid);
	tcase_add_test(tests, names_stay_readable);
	tcase_add_test(tests, refuses_exactly_the_nodes_where_a_job_would_get_another_gpu);
	tcase_add_test(tests, refuses_a_file_that_nfd_would_ignore);
	suite_add_tcase(suite, tests);
	return suite;
}
