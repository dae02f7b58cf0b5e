#include "proto/rocm/libraries.h"
#include "proto/rocm/release.h"
#include "proto/rocm/target.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char *const spellings[][2] = {
	{ "gfx90a", "gfx90a" },
	{ "GFX90A:XNACK-:SramEcc+", "gfx90a:sramecc+:xnack-" },
	{ "amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", "gfx90a:sramecc+:xnack-" },
	{ "hipv4-amdgcn-amd-amdhsa--gfx10-3-generic", "gfx10-3-generic" },
	{ "hip-amdgcn-amd-amdhsa-gfx906", "gfx906" },
	{ "openmp-amdgcn-amd-amdhsa--gfx9-4-generic:xnack-", "gfx9-4-generic:xnack-" },
	{ "hipv4-amdgcn-amd-amdhsa-unknown-gfx942", "gfx942" },
	{ "hipv4-spirv64-amd-amdhsa--amdgcnspirv", "amdgcnspirv" },
	{ "amdgpu9.42-amd-amdhsa--gfx942", "gfx942" },
	{ "gfx906+xnack+sram-ecc", "gfx906:sramecc+:xnack+" },
	{ "gfx906+sram-ecc", "gfx906:sramecc+:xnack-" },
	{ "gfx902+xnack", "gfx902:xnack+" },
	{ "AMD:AMDGPU:9:0:0", "gfx900:xnack-" },
	{ "AMD:AMDGPU:9:0:7", "gfx906:sramecc-:xnack+" },
	{ "AMD:AMDGPU:8:0:4", "gfx803" },
	{ "amdgcn-amd-amdhsa--gfx901", "gfx900:xnack+" },
	{ "Polaris10", "gfx803" },
	{ "gfx90a-xnack-", "gfx90a:xnack-" },
	{ "lib/Kernels.so-000-gfx90a-xnack+.hsaco", "gfx90a:xnack+" },
	{ "--offload-arch=gfx1100", "gfx1100" },
	{ "gfx1250-strict", "gfx1250-strict" },
	{ "gfx1400:xnack+", "gfx1400:xnack+" },
	{ "gfx14-generic", "gfx14-generic" },
};

START_TEST(spelling_gives_canonical_id)
{
	char id[TARGET_ID_MAX];
	struct target target;
	struct error err;

	ck_assert_int_eq(target_parse(spellings[_i][0], strlen(spellings[_i][0]), &target, &err),
			 0);
	ck_assert_str_eq(target_format(&target, id), spellings[_i][1]);
	ck_assert_int_eq(target.abi, ABI_HSA);
}
END_TEST

static const char *const mistakes[][2] = {
	{ "", "expected a processor" },		 { "sm_80", "expected a processor" },
	{ "gfx", "expected a processor" },	 { "gfx90", "expected a processor" },
	{ "gfx90z", "expected a processor" },	 { "gfx90a:xnack", "needs + or -" },
	{ "gfx90a:", "only features" },		 { "gfx90a:wave64+", "only features" },
	{ "gfx90a:xnack+:xnack-", "twice" },	 { "gfx1030:xnack+", "has no xnack" },
	{ "amdgcn-amd-amdhsa", "no processor" }, { "AMD:AMDGPU:9:0", "MAJOR:MINOR:STEPPING" },
};

START_TEST(mistake_is_named)
{
	struct target target;
	struct error err;

	ck_assert_int_eq(target_parse(mistakes[_i][0], strlen(mistakes[_i][0]), &target, &err),
			 -EINVAL);
	ck_assert_msg(strstr(err.message, mistakes[_i][1]), "%s", err.message);
}
END_TEST

START_TEST(every_target_survives_a_round_trip)
{
	for (const struct processor *p = NULL; (p = processor_next(p));) {
		ck_assert_ptr_eq(processor_by_mach(p->mach), p);
		ck_assert(!p->generic || processor_by_name(p->generic));
		for (int features = 0; features < 9; features++) {
			struct target target = { .xnack = p->traits & HAS_XNACK ? features % 3 : 0,
						 .sramecc = p->traits & HAS_SRAMECC ? features / 3
										    : 0 };
			char id[TARGET_ID_MAX];
			struct target parsed;
			struct error err;

			snprintf(target.processor, sizeof(target.processor), "%s", p->name);
			target_format(&target, id);
			ck_assert_int_eq(target_parse(id, strlen(id), &parsed, &err), 0);
			ck_assert_msg(target_equal(&parsed, &target), "%s", id);
		}
	}
}
END_TEST

static const struct {
	const char *text;
	unsigned int release;
} releases[] = {
	{ "6.4", ROCM(6, 4) },
	{ "6.4.1", ROCM(6, 4) },
	{ "7", ROCM(7, 0) },
	{ "ROCm-7.10.0", ROCM(7, 10) },
	{ " 5.7\r\n", ROCM(5, 7) },
	{ "6.2.41133-dd7f95766", ROCM(6, 2) },
	{ "2.5.1+rocm6.2", ROCM(6, 2) },
	{ "'2.9.0+rocmsdk7.10.0a20251015'", ROCM(7, 10) },
	{ "7.10.0a20251015", ROCM(7, 10) },
	{ "/opt/rocm-6.4.1/", ROCM(6, 4) },
	{ "2.5.1+cu121", 0 },
	{ "6.x", 0 },
	{ "6.2 or 6.4", 0 },
	{ "6,4", 0 },
	{ "latest", 0 },
	{ "3.5", 0 },
	{ "", 0 },
};

START_TEST(release_is_read_or_refused)
{
	unsigned int release = 0;
	struct error err;
	int r = runtime_parse_release(releases[_i].text, &release, &err);

	ck_assert_int_eq(r, releases[_i].release ? 0 : -EINVAL);
	ck_assert_uint_eq(release, releases[_i].release);
}
END_TEST

START_TEST(hsa_versions_name_their_release)
{
	ck_assert_uint_eq(release_of_hsa(1, 0, false), ROCM(5, 2));
	ck_assert_uint_eq(release_of_hsa(14, 6, false), ROCM(6, 2));
	ck_assert_uint_eq(release_of_hsa(14, 6, true), ROCM(6, 3));
	ck_assert_uint_eq(release_of_hsa(15, 7, true), ROCM(6, 4));
	ck_assert_uint_eq(release_of_hsa(18, 11, true), ROCM(7, 0));
	ck_assert_uint_eq(release_of_hsa(18, 15, true), ROCM(7, 2));
}
END_TEST

START_TEST(libraries_are_read_for_whole_strings)
{
	static const char hip[] = "\0gfx90a\0gfx90a:xnack+\0__gfx950__\0gfx9\0--gfx1100\0gfx90a\0"
				  "hip_6.2\0hip_7.1\0hip_8\0hip_9.h\0gfx1201";
	json_t *processors = hip_read_processors(hip, sizeof(hip) - 1);
	json_t *expected = json_pack("[ss]", "gfx90a", "gfx1100");

	ck_assert(json_equal(processors, expected));
	ck_assert_uint_eq(hip_read_release(hip, sizeof(hip) - 1), ROCM(7, 1));
	ck_assert_ptr_null(hip_read_processors("gfx", 3));
	json_decref(processors);
	json_decref(expected);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("target");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_loop_test(all, spelling_gives_canonical_id, 0, ARRAY_SIZE(spellings));
	tcase_add_loop_test(all, mistake_is_named, 0, ARRAY_SIZE(mistakes));
	tcase_add_test(all, every_target_survives_a_round_trip);
	tcase_add_loop_test(all, release_is_read_or_refused, 0, ARRAY_SIZE(releases));
	tcase_add_test(all, hsa_versions_name_their_release);
	tcase_add_test(all, libraries_are_read_for_whole_strings);
	suite_add_tcase(suite, all);
	return suite;
}
