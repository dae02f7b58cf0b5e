/*
 * Hives and NUMA nodes cut across each other, so no greedy rule is exact. For one set of NUMA
 * nodes, the fewest GPUs and hives is a knapsack over the hives. Sets are tried from the smallest
 * up, until one does as well as the whole machine.
 */
#include "proto/rocm/pick.h"

#include "proto/util/alloc.h"

#include <limits.h>
#include <stdlib.h>

/* Any further NUMA nodes count as one. */
#define NUMA_MAX 16
/*
 * This many steps take some milliseconds, and give an exact answer on any 16 GPUs. When they are
 * used up, only the preference for few NUMA nodes is given up.
 */
#define STEPS_MAX 8000000
#define COST_DEVICE 4096U /* more than all hives can add up to */
#define COST_HIVE 1U
#define COST_NONE (UINT_MAX / 2)
#define ANY_TARGET SIZE_MAX

/* A physical GPU. */
struct physical_gpu {
	const struct candidate *first;
	size_t size;	   /* its candidates */
	size_t hive;	   /* the position of the hive's first device */
	unsigned int numa; /* one bit */
	size_t share;	   /* how many of them are to be chosen */
};

struct pick_search {
	struct physical_gpu *devices; /* by hive, and the largest first in each */
	size_t count, wanted;
	unsigned int numa_count;
	unsigned int *costs; /* see row() */
	size_t steps;
};

static int compare_devices(const void *left, const void *right)
{
	const struct physical_gpu *a = left, *b = right;

	if (a->hive != b->hive)
		return a->hive < b->hive ? -1 : 1;
	if (a->size != b->size)
		return a->size > b->size ? -1 : 1;
	return a->first < b->first ? -1 : a->first > b->first;
}

static struct physical_gpu *device_of(const struct pick_search *search,
				      const struct candidate *candidate)
{
	for (size_t i = search->count; i--;)
		if (search->devices[i].first->physical == candidate->physical)
			return &search->devices[i];
	return NULL;
}

static struct physical_gpu *add_device(struct pick_search *search, const struct candidate *first)
{
	struct physical_gpu *device = &search->devices[search->count];

	*device = (struct physical_gpu){ .first = first, .hive = search->count++ };
	for (const struct physical_gpu *other = search->devices; other < device; other++) {
		if (first->hive && other->first->hive == first->hive)
			device->hive = other->hive;
		if (other->first->numa_node == first->numa_node)
			device->numa = other->numa;
	}
	if (!device->numa) {
		search->numa_count += search->numa_count < NUMA_MAX;
		device->numa = 1U << (search->numa_count - 1);
	}
	return device;
}

static size_t hive_end(const struct pick_search *search, size_t start)
{
	size_t end = start;

	while (end < search->count && search->devices[end].hive == search->devices[start].hive)
		end++;
	return end;
}

/* Row @start holds, for each number of candidates, the least cost from that device's hive on. */
static unsigned int *row(const struct pick_search *search, size_t start)
{
	return search->costs + start * (search->wanted + 1);
}

/* The least cost of @need candidates if this hive gives some, and how many devices it gives. */
static unsigned int use_hive(const struct pick_search *search, size_t start, size_t end,
			     unsigned int numa, size_t need, size_t *devices)
{
	const unsigned int *later = row(search, end);
	unsigned int best = later[need], spent = COST_HIVE;
	size_t used = 0;

	*devices = 0;
	for (size_t i = start; i < end && need; i++) {
		if (!(search->devices[i].numa & numa))
			continue;
		need -= need < search->devices[i].size ? need : search->devices[i].size;
		spent += COST_DEVICE;
		used++;
		if (spent + later[need] <= best) {
			best = spent + later[need];
			*devices = used;
		}
	}
	return best;
}

/* Fills in the costs with only the NUMA nodes in the set @numa, and returns that of the whole. */
static unsigned int solve(struct pick_search *search, unsigned int numa)
{
	size_t capacity = 0, ignored;

	search->steps += search->count;
	for (size_t i = 0; i < search->count; i++)
		capacity += search->devices[i].numa & numa ? search->devices[i].size : 0;
	if (capacity < search->wanted)
		return COST_NONE;
	search->steps += search->count * search->wanted;
	for (size_t end = search->count, start = end; start--;) {
		if (start && search->devices[start - 1].hive == search->devices[start].hive)
			continue;
		for (size_t need = 0; need <= search->wanted; need++)
			row(search, start)[need] =
				use_hive(search, start, end, numa, need, &ignored);
		end = start;
	}
	return row(search, 0)[search->wanted];
}

/* The next larger number with as many bits set. */
static unsigned int next_set(unsigned int set)
{
	unsigned int lowest = set & -set, carried = set + lowest;

	return carried | ((set ^ carried) >> 2) / lowest;
}

/* Returns the smallest set that is as good as any, and leaves its costs in place. */
static unsigned int best_numa_set(struct pick_search *search)
{
	unsigned int all = (1U << search->numa_count) - 1, best = solve(search, all);

	for (unsigned int size = 1; size < search->numa_count; size++)
		for (unsigned int set = (1U << size) - 1; set < all && search->steps < STEPS_MAX;
		     set = next_set(set))
			if (solve(search, set) == best)
				return set;
	solve(search, all);
	return all;
}

static void take_devices(struct pick_search *search, unsigned int numa)
{
	size_t need = search->wanted, devices;

	for (size_t start = 0, end; start < search->count; start = end) {
		end = hive_end(search, start);
		use_hive(search, start, end, numa, need, &devices);
		for (struct physical_gpu *device = &search->devices[start]; devices; device++) {
			if (!(device->numa & numa))
				continue;
			device->share = need < device->size ? need : device->size;
			need -= device->share;
			devices--;
		}
	}
}

static bool has_target(const struct candidate *candidate, size_t target)
{
	return target == ANY_TARGET || candidate->target == target;
}

/* Chooses among the candidates of @target, which must be enough. A better choice returns less. */
static unsigned int choose(struct candidate *candidates, size_t count, size_t wanted, size_t target)
{
	struct pick_search search = { xcalloc(count, sizeof(struct physical_gpu)),
				      .wanted = wanted };
	unsigned int numa, cost;

	for (size_t i = 0; i < count; i++) {
		struct physical_gpu *device = device_of(&search, &candidates[i]);

		if (has_target(&candidates[i], target))
			(device ? device : add_device(&search, &candidates[i]))->size++;
	}
	qsort(search.devices, search.count, sizeof(struct physical_gpu), compare_devices);
	search.costs = xcalloc((search.count + 1) * (wanted + 1), sizeof(*search.costs));
	for (size_t need = 1; need <= wanted; need++)
		row(&search, search.count)[need] = COST_NONE;
	numa = best_numa_set(&search);
	cost = row(&search, 0)[wanted] * (NUMA_MAX + 1) + (unsigned int)__builtin_popcount(numa);
	take_devices(&search, numa);
	for (size_t i = 0; i < count; i++) {
		struct physical_gpu *device = device_of(&search, &candidates[i]);

		candidates[i].chosen = has_target(&candidates[i], target) && device->share > 0;
		if (candidates[i].chosen)
			device->share--;
	}
	free(search.costs);
	free(search.devices);
	return cost;
}

static size_t count_with_target(const struct candidate *candidates, size_t count, size_t target)
{
	size_t found = 0;

	for (size_t i = 0; i < count; i++)
		found += candidates[i].target == target;
	return found;
}

/* Returns the target whose GPUs alone give the best choice, or ANY_TARGET if none has enough. */
static size_t best_target(struct candidate *candidates, size_t count, size_t wanted)
{
	unsigned int least = UINT_MAX, cost;
	size_t best = ANY_TARGET;

	for (size_t i = 0; i < count; i++) {
		size_t target = candidates[i].target;
		bool was_tried = count_with_target(candidates, i, target) > 0;

		if (was_tried || count_with_target(candidates, count, target) < wanted)
			continue;
		cost = choose(candidates, count, wanted, target);
		if (cost < least) {
			least = cost;
			best = target;
		}
	}
	return best;
}

void pick_choose(struct candidate *candidates, size_t count, size_t wanted)
{
	bool is_mixed = count_with_target(candidates, count, candidates[0].target) < count;

	choose(candidates, count, wanted,
	       is_mixed ? best_target(candidates, count, wanted) : ANY_TARGET);
}
