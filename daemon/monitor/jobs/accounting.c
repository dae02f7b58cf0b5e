#include "daemon/monitor/jobs/accounting.h"

#include "daemon/monitor/jobs/holding.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <search.h>
#include <stdlib.h>

/* Each user of a job is counted alone, so that a record is one user's to see. */
struct job_key {
	json_int_t uid;
	const char *kind, *id;
};

struct job_sums {
	struct job_key key; /* first, for the tree; it points into description */
	LIST_ENTRY(job_sums) link;
	json_t *description;
	int64_t started_ms, seen_ms;
	bool runs, ran_before;
	LIST_HEAD(, holding) holdings;
};

struct accounting {
	LIST_HEAD(, job_sums) jobs;
	void *tree; /* of the same jobs, for tsearch() */
	size_t job_count;
	bool has_new_period;

	/* Of the latest period. */
	json_t *readings;
	int64_t clock_ms;
};

/* Who is on one card in the latest period. */
struct card_use {
	const struct job_sums *job; /* one of them */
	bool has_others;
	unsigned int partitions; /* that the card has, or 1 */
};

static int compare_keys(const void *left, const void *right)
{
	const struct job_key *a = left, *b = right;
	int order = strcmp(a->id, b->id);

	if (!order)
		order = strcmp(a->kind, b->kind);
	return order ? order : (a->uid > b->uid) - (a->uid < b->uid);
}

static struct job_sums *find_job(struct accounting *accounting, const json_t *process,
				 int64_t time_ms)
{
	static const char *const user_keys[] = { "uid", "user", NULL };
	json_t *id = json_object_get(process, "job");
	struct job_key key = { json_get_int(process, "uid", 0), json_get_text(id, "kind"),
			       json_get_text(id, "id") };
	struct job_sums **found = tfind(&key, &accounting->tree, compare_keys), *job;

	if (found)
		return *found;
	job = xcalloc(1, sizeof(*job));
	job->key = key;
	job->description = json_copy_members(json_copy(id), process, user_keys);
	job->started_ms = time_ms;
	if (!tsearch(job, &accounting->tree, compare_keys))
		abort();
	LIST_INSERT_HEAD(&accounting->jobs, job, link);
	accounting->job_count++;
	return job;
}

static struct holding *find_holding(struct job_sums *job, const struct gpu *gpu, const char *card)
{
	int partition = (int)json_get_int(gpu->json, "partition", -1);
	struct holding *holding;

	LIST_FOREACH(holding, &job->holdings, link)
		if (holding->partition == partition && !strcmp(holding->card, card))
			return holding;
	holding = holding_new(card, partition);
	LIST_INSERT_HEAD(&job->holdings, holding, link);
	return holding;
}

/* Clears the sums, and forgets the GPUs that the job no longer holds, or with @all every one. */
static void clear_job(struct accounting *accounting, struct job_sums *job, bool all)
{
	for (struct holding *holding = LIST_FIRST(&job->holdings), *next; holding; holding = next) {
		next = LIST_NEXT(holding, link);
		holding_clear_sums(holding);
		if (all || !(holding->held || holding->is_in_doubt)) {
			LIST_REMOVE(holding, link);
			free(holding);
		}
	}
	/* The next sums follow on from these, even if the clock should jump. */
	job->started_ms = job->seen_ms;
	if (!all && (job->runs || !LIST_EMPTY(&job->holdings)))
		return;
	tdelete(job, &accounting->tree, compare_keys);
	LIST_REMOVE(job, link);
	accounting->job_count--;
	json_decref(job->description);
	free(job);
}

static void clear_jobs(struct accounting *accounting, bool all)
{
	for (struct job_sums *job = LIST_FIRST(&accounting->jobs), *next; job; job = next) {
		next = LIST_NEXT(job, link);
		clear_job(accounting, job, all);
	}
}

struct accounting *accounting_new(void)
{
	return xcalloc(1, sizeof(struct accounting));
}

void accounting_free(struct accounting *accounting)
{
	clear_jobs(accounting, true);
	json_decref(accounting->readings);
	free(accounting);
}

static void begin_period(struct job_sums *job)
{
	struct holding *holding;

	job->ran_before = job->runs;
	job->runs = false;
	LIST_FOREACH(holding, &job->holdings, link) {
		holding->held_before = holding->held || holding->is_in_doubt;
		holding->held = holding->is_in_doubt = false;
	}
}

/* @cards goes by the index of each card's first GPU. A process without a job shares cards too. */
static void note_process(struct accounting *accounting, const struct period *period,
			 const json_t *process, struct card_use *cards)
{
	struct job_sums *job = NULL;
	const json_t *use;
	size_t i;

	if (json_object_get(process, "job")) {
		job = find_job(accounting, process, period->time_ms);
		job->runs = true;
		job->seen_ms = period->time_ms;
	}
	json_array_foreach(json_object_get(process, "gpus"), i, use) {
		const struct gpu *gpu = &period->inventory->gpus[json_get_int(use, "index", 0)];
		const char *address = json_get_text(gpu->json, "pci_address");
		struct card_use *card = &cards[gpu->physical];

		card->has_others |= !job || (card->job && card->job != job);
		card->job = job;
		if (job && address)
			holding_note_use(find_holding(job, gpu, address), use);
	}
}

static unsigned int count_held_partitions(const struct job_sums *job, const char *card)
{
	const struct holding *holding;
	unsigned int count = 0;

	LIST_FOREACH(holding, &job->holdings, link)
		count += holding->held && !strcmp(holding->card, card);
	return count;
}

static void charge(const struct accounting *accounting, const struct period *period,
		   struct job_sums *job, const struct card_use *cards)
{
	double seconds = (double)(period->clock_ms - accounting->clock_ms) / 1000;
	struct holding *holding;

	LIST_FOREACH(holding, &job->holdings, link) {
		/* A problem may be the very reason why a job has lost its GPU, or has ended. */
		if (holding->held || holding->held_before)
			holding_add_problems(holding, period->inventory->problems);
		if (!holding->held)
			continue;

		const struct card_use *card =
			&cards[period->inventory->gpus[holding->index].physical];
		struct interval interval = { json_object_get(accounting->readings, holding->card),
					     json_object_get(period->readings, holding->card),
					     seconds };
		unsigned int partitions = count_held_partitions(job, holding->card);

		holding_add_figures(holding, &interval, partitions);
		holding->shared |= card->has_others || partitions < card->partitions;
	}
}

bool accounting_add(struct accounting *accounting, const struct period *period,
		    const json_t *processes)
{
	const struct inventory *inventory = period->inventory;
	struct card_use *cards = xcalloc(inventory->gpu_count + 1, sizeof(*cards));
	const json_t *process;
	struct job_sums *job;
	bool changed = false;
	size_t i;

	for (i = 0; i < inventory->gpu_count; i++)
		cards[inventory->gpus[i].physical].partitions++;
	LIST_FOREACH(job, &accounting->jobs, link)
		begin_period(job);
	json_array_foreach(processes, i, process)
		note_process(accounting, period, process, cards);
	LIST_FOREACH(job, &accounting->jobs, link) {
		charge(accounting, period, job, cards);
		changed |= job->runs != job->ran_before;
	}
	free(cards);
	json_decref(accounting->readings);
	accounting->readings = json_incref(period->readings);
	accounting->clock_ms = period->clock_ms;
	accounting->has_new_period = true;
	return changed;
}

size_t accounting_count_jobs(const struct accounting *accounting)
{
	return accounting->job_count;
}

static json_t *describe_job(const struct job_sums *job)
{
	json_t *entry = json_copy(job->description), *gpus = json_array();
	const struct holding *holding;

	LIST_FOREACH(holding, &job->holdings, link)
		json_array_append_new(gpus, holding_describe(holding));
	json_put(entry, "started_ms", json_integer(job->started_ms));
	json_put(entry, "seen_ms", json_integer(job->seen_ms));
	json_put(entry, "running", json_boolean(job->runs));
	json_put(entry, "gpus", gpus);
	return entry;
}

json_t *accounting_take(struct accounting *accounting)
{
	const struct job_sums *job;
	json_t *sums;

	if (!accounting->has_new_period)
		return NULL;
	sums = json_array();
	/* The list has the newest job first. */
	LIST_FOREACH(job, &accounting->jobs, link)
		json_array_insert_new(sums, 0, describe_job(job));
	clear_jobs(accounting, false);
	accounting->has_new_period = false;
	return sums;
}
