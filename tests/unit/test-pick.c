#include "proto/rocm/pick.h"
#include "proto/util/macros.h"
#include "tests/unit/random.h"
#include "tests/unit/unit.h"

#include <limits.h>

#define GPUS 16

/* By falling weight: whether the set mixes targets, and its physical GPUs, hives and NUMA nodes. */
static unsigned int cost(const struct candidate *gpus, unsigned int set)
{
	uint64_t targets = 0, physical = 0, hives = 0, numa = 0;

	for (; set; set &= set - 1) {
		const struct candidate *gpu = &gpus[__builtin_ctz(set)];

		targets |= UINT64_C(1) << gpu->target;
		physical |= UINT64_C(1) << gpu->physical;
		hives |= UINT64_C(1) << (gpu->hive ? gpu->hive : 32 + gpu->physical);
		numa |= UINT64_C(1) << gpu->numa_node;
	}
	return (unsigned int)((__builtin_popcountll(targets) > 1) << 24 |
			      __builtin_popcountll(physical) << 16 |
			      __builtin_popcountll(hives) << 8 | __builtin_popcountll(numa));
}

/* Hives and NUMA nodes cut across each other, and partitions need not be neighbours. */
static size_t make_machine(uint64_t *seed, struct candidate *gpus)
{
	unsigned int count = 1 + random_below(seed, GPUS), physical = 1 + random_below(seed, GPUS);
	unsigned int hives = 1 + random_below(seed, 6), numa = 1 + random_below(seed, GPUS);
	unsigned int targets = 1 + random_below(seed, 3);
	bool partitioned = random_below(seed, 2);
	struct candidate devices[GPUS];

	for (unsigned int i = 0; i < GPUS; i++)
		devices[i] = (struct candidate){ .physical = i,
						 .target = random_below(seed, targets),
						 .hive = random_below(seed, hives),
						 .numa_node = random_below(seed, numa) };
	for (unsigned int i = 0; i < count; i++)
		gpus[i] = devices[partitioned ? random_below(seed, physical) : i];
	return count;
}

static unsigned int picked(struct candidate *gpus, size_t count, size_t wanted)
{
	unsigned int set = 0;

	pick_choose(gpus, count, wanted);
	for (size_t i = 0; i < count; i++)
		set |= (unsigned int)gpus[i].chosen << i;
	return set;
}

START_TEST(equals_exhaustive_search)
{
	uint64_t seed = 5;

	for (int round = 0; round < 800; round++) {
		struct candidate gpus[GPUS];
		size_t count = make_machine(&seed, gpus);
		unsigned int best[GPUS + 1];

		array_foreach(slot, best)
			*slot = UINT_MAX;
		for (unsigned int set = 1; set < 1U << count; set++)
			if (cost(gpus, set) < best[__builtin_popcount(set)])
				best[__builtin_popcount(set)] = cost(gpus, set);
		for (size_t wanted = 1; wanted <= count; wanted++) {
			unsigned int set = picked(gpus, count, wanted);

			ck_assert_int_eq(__builtin_popcount(set), wanted);
			ck_assert_uint_eq(cost(gpus, set), best[wanted]);
		}
	}
}
END_TEST

START_TEST(ties_go_to_the_first)
{
	struct candidate gpus[8];

	for (unsigned int i = 0; i < 8; i++)
		gpus[i] =
			(struct candidate){ .physical = i, .hive = 1 + i / 4, .numa_node = i / 4 };
	for (size_t wanted = 1; wanted <= 8; wanted++)
		ck_assert_uint_eq(picked(gpus, 8, wanted), (1U << wanted) - 1);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("pick");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_test(all, equals_exhaustive_search);
	tcase_add_test(all, ties_go_to_the_first);
	suite_add_tcase(suite, all);
	return suite;
}
