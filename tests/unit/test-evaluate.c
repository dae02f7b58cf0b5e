/* The evaluator, on a made-up node to which random things happen. */
#include "random.h"
#include "unit.h"

#include "daemon/health/evaluate.h"
#include "daemon/health/memory.h"
#include "daemon/health/state-file.h"
#include "proto/model/verdict.h"
#include "proto/util/json.h"

#include <errno.h>

#define CARDS 3
#define PERIOD_MS 5000
#define BOOT_ID "a boot"

enum place {
	IN_DRIVER,
	ON_BUS,
	OFF_BUS,
};

enum sensors_state {
	SENSORS_WORK,
	SENSORS_FAIL,
	SENSORS_HANG,
};

struct card {
	enum place place;
	enum sensors_state sensors;
	int celsius, width, cap_watts;
	bool link_up, throttled;
	json_int_t uncorrectable, correctable, replays, fatal;
};

struct world {
	struct card cards[CARDS];
	int64_t period;
	struct config *config;
	struct survey survey;
	struct health_input input;
};

static const char *const addresses[CARDS] = { "0000:03:00.0", "0000:23:00.0", "0000:43:00.0" };

static void release_survey(struct world *world)
{
	inventory_unref(world->survey.inventory);
	json_decref((json_t *)world->survey.cards);
}

static void take_survey(struct world *world)
{
	json_t *gpus = json_array(), *cards = json_object();
	struct error err;

	release_survey(world);
	for (int i = 0; i < CARDS; i++) {
		if (world->cards[i].place != OFF_BUS)
			json_put(cards, addresses[i], json_pack("{sb}", "instinct", true));
		if (world->cards[i].place == IN_DRIVER)
			json_array_append_new(gpus, json_pack("{si sb ss}", "index",
							      (int)json_array_size(gpus), "usable",
							      true, "pci_address", addresses[i]));
	}
	world->survey = (struct survey){ .cards = cards, .driver_loaded = true };
	ck_assert_int_eq(inventory_new(json_pack("{si ss s[] so}", "schema", 1, "hostname", "node",
						 "problems", "gpus", gpus),
				       &world->survey.inventory, &err),
			 0);
	world->input = (struct health_input){ &world->survey,
					      world->config,
					      PERIOD_MS,
					      30000,
					      world->period * PERIOD_MS,
					      world->period * PERIOD_MS };
}

static void world_init(struct world *world)
{
	static char settings[] = "[rule warm]\nwhere = temperatures.celsius>90\nfor = 20s\n";
	FILE *file = fmemopen(settings, strlen(settings), "r");
	struct error err;

	*world = (struct world){ .period = 1 };
	ck_assert_int_eq(config_read(file, "settings", &world->config, &err), 0);
	fclose(file);
	array_foreach(card, world->cards)
		*card = (struct card){
			.celsius = 50, .width = 16, .cap_watts = 300, .link_up = true
		};
	take_survey(world);
}

static void world_free(struct world *world)
{
	release_survey(world);
	config_free(world->config);
}

static json_t *read_card(const struct card *card)
{
	if (card->sensors != SENSORS_WORK)
		return json_object();
	return json_pack("{s[{ss si si}] s[{ss sI sI}] s[{si sb}] s[{ss sb}] si si si si sI sI}",
			 "temperatures", "label", "junction", "celsius", card->celsius,
			 "critical_celsius", 110, "ecc", "block", "umc", "uncorrectable",
			 card->uncorrectable, "correctable", card->correctable, "xgmi_links",
			 "port", 1, "up", card->link_up, "throttle", "reason", "thermal", "active",
			 card->throttled, "pcie_width", card->width, "pcie_max_width", 16,
			 "power_cap_watts", card->cap_watts, "power_cap_default_watts", 300,
			 "pcie_replays", card->replays, "ras_fatal_events", card->fatal);
}

static json_t *sample_and_judge(const struct world *world, json_t *memory, bool periodic)
{
	for (int i = 0; i < CARDS; i++) {
		const struct card *card = &world->cards[i];
		struct sample sample = { .readings = read_card(card),
					 .answered = card->sensors == SENSORS_WORK,
					 .error = card->sensors == SENSORS_FAIL ? -EIO : 0 };
		struct observation observation = {
			inventory_find_card(world->survey.inventory, addresses[i]), &sample,
			card->sensors == SENSORS_HANG ? TIMING_HUNG : TIMING_PROMPT, world->period,
			periodic
		};

		if (observation.gpu)
			evaluate_observation(memory, &world->input, &observation);
		json_decref(sample.readings);
	}
	return evaluate_problems(memory, &world->input, NULL);
}

static json_t *next_period(struct world *world, json_t *memory)
{
	world->period++;
	take_survey(world);
	return sample_and_judge(world, memory, true);
}

static void restart(json_t **memory)
{
	struct buffer text = { 0 };
	struct error err;

	buffer_add_json(&text, *memory);
	json_decref(*memory);
	ck_assert_int_eq(state_file_parse(buffer_text(&text), text.len, BOOT_ID, memory, &err), 0);
	buffer_free(&text);
}

/* Most changes are recoveries, so that a node is often healthy. */
static void change_card(struct card *card, uint64_t *seed)
{
	bool fault = !random_below(seed, 3);

	switch (random_below(seed, 10)) {
	case 0:
		card->place = fault ? 1 + random_below(seed, 2) : IN_DRIVER;
		break;
	case 1:
		card->sensors = fault ? 1 + random_below(seed, 2) : SENSORS_WORK;
		break;
	case 2:
		card->celsius = fault ? 95 + (int)random_below(seed, 30) : 50;
		break;
	case 3:
		card->width = fault ? 4 : 16;
		card->cap_watts = fault ? 100 : 300;
		break;
	case 4:
		card->link_up = !fault;
		break;
	case 5:
		card->throttled = fault;
		break;
	case 6:
		card->uncorrectable = fault ? card->uncorrectable + 1 : 0;
		break;
	case 7:
		card->fatal += fault;
		break;
	default:
		card->replays += random_below(seed, 40);
		card->correctable += random_below(seed, 900);
	}
}

static void clear_all(const struct world *world, json_t *memory, const json_t *problems)
{
	const json_t *problem;
	size_t i;

	json_array_foreach(problems, i, problem)
		if (problem_has_trait(json_get_text(problem, "code"), IS_DAMAGE))
			evaluate_clear(memory, &world->input, problem);
}

/* Clients ask and the daemon restarts, any number of times. A start takes a sample of its own. */
static json_t *disturb(const struct world *world, json_t **memory, uint64_t *seed)
{
	json_t *problems = sample_and_judge(world, *memory, true);

	while (random_below(seed, 3)) {
		bool restarts = !random_below(seed, 3);

		if (restarts)
			restart(memory);
		json_decref(problems);
		problems = sample_and_judge(world, *memory, restarts);
	}
	return problems;
}

START_TEST(restarts_and_requests_change_nothing)
{
	json_t *calm = memory_new(BOOT_ID), *disturbed = memory_new(BOOT_ID);
	uint64_t seed = (uint64_t)_i;
	size_t standing = 0;
	struct world world;

	world_init(&world);
	for (int step = 0; step < 300; step++) {
		json_t *expected = next_period(&world, calm),
		       *got = disturb(&world, &disturbed, &seed);

		ck_assert_msg(json_equal(expected, got), "step %d:\n%s\n%s", step,
			      json_dumps(expected, 0), json_dumps(got, 0));
		standing += json_array_size(got);
		if (!random_below(&seed, 20)) {
			clear_all(&world, calm, expected);
			clear_all(&world, disturbed, got);
		}
		if (random_below(&seed, 2))
			change_card(&world.cards[random_below(&seed, CARDS)], &seed);
		json_decref(expected);
		json_decref(got);
	}
	ck_assert_uint_gt(standing, 0);
	json_decref(calm);
	json_decref(disturbed);
	world_free(&world);
}
END_TEST

/* Whatever else happens meanwhile, to the card, its counters or the daemon. */
START_TEST(damage_stands_until_it_is_cleared)
{
	json_t *memory = memory_new(BOOT_ID);
	uint64_t seed = (uint64_t)_i;
	struct world world;

	world_init(&world);
	json_decref(next_period(&world, memory));
	world.cards[1].uncorrectable = 1;
	for (int step = 0; step < 200; step++) {
		json_t *problems = next_period(&world, memory);

		ck_assert(problems_find(problems, PROBLEM_ECC_ROSE));
		ck_assert(json_is_false(verdict_from_problems(problems)));
		json_decref(problems);
		restart(&memory);
		change_card(&world.cards[random_below(&seed, CARDS)], &seed);
	}
	json_decref(memory);
	world_free(&world);
}
END_TEST

/* The number of periods until @code stands, or ceases to; 0 if that does not happen. */
static int periods_until(struct world *world, json_t *memory, const char *code, bool stands)
{
	for (int periods = 1; periods < 300; periods++) {
		json_t *problems = next_period(world, memory);
		bool found = problems_find(problems, code);

		json_decref(problems);
		if (found == stands)
			return periods;
	}
	return 0;
}

START_TEST(each_condition_takes_its_time)
{
	json_t *memory = memory_new(BOOT_ID);
	struct world world;
	struct card *card = world.cards;

	world_init(&world);
	card->celsius = 110;
	ck_assert_int_eq(periods_until(&world, memory, "warm", true), 5);
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_TOO_HOT, true), 0);
	card->celsius = 111;
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_TOO_HOT, true), 3);
	card->sensors = SENSORS_FAIL;
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_GPU_UNRESPONSIVE, true), 12);
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_TOO_HOT, false), 0);
	card->sensors = SENSORS_WORK;
	card->celsius = 50;
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_TOO_HOT, false), 1);
	card->throttled = true;
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_THERMAL_THROTTLING, true), 12);
	card->replays += 30;
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_PCIE_ERRORS, true), 0);
	card->replays += 1000000;
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_PCIE_ERRORS, true), 1);
	ck_assert_int_eq(periods_until(&world, memory, PROBLEM_PCIE_ERRORS, false), 24);
	json_decref(memory);
	world_free(&world);
}
END_TEST

START_TEST(two_failed_reads_far_apart_are_no_silence)
{
	json_t *memory = memory_new(BOOT_ID), *problems;
	struct world world;

	world_init(&world);
	json_decref(next_period(&world, memory));
	world.cards[0].sensors = SENSORS_FAIL;
	json_decref(next_period(&world, memory));
	world.period += 62000 / PERIOD_MS;
	problems = next_period(&world, memory);
	ck_assert(json_is_true(verdict_from_problems(problems)));
	json_decref(problems);
	json_decref(memory);
	world_free(&world);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("evaluate");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_loop_test(tests, restarts_and_requests_change_nothing, 0, 20);
	tcase_add_loop_test(tests, damage_stands_until_it_is_cleared, 0, 10);
	tcase_add_test(tests, each_condition_takes_its_time);
	tcase_add_test(tests, two_failed_reads_far_apart_are_no_silence);
	suite_add_tcase(suite, tests);
	return suite;
}
