#include "daemon/health/health.h"

#include "daemon/health/baseline.h"
#include "daemon/health/memory.h"
#include "daemon/health/state-file.h"
#include "daemon/sysfs.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/json.h"
#include "proto/util/times.h"

#include <fcntl.h>
#include <stdlib.h>

struct health {
	char *state_path;
	int64_t period_ms, settle_ms;
	json_t *memory;
	json_t *saved;	/* a copy of the memory as it was last saved */
	int save_error; /* of that attempt */
	struct baseline_check *baseline;
};

static json_int_t serial_of(const json_t *memory)
{
	return json_get_int(memory, "serial", 0);
}

/* The history's copy is the later one if the state file has been lost, or could not be written. */
static json_t *restore_memory(const char *path, const json_t *backup)
{
	char boot_id[40];
	struct error err;
	json_t *memory = NULL;
	int r;

	sysfs_read(AT_FDCWD, "/proc/sys/kernel/random/boot_id", boot_id, sizeof(boot_id));
	r = path ? state_file_load(path, boot_id, &memory, &err) : 0;
	if (json_is(backup, "boot_id", boot_id) &&
	    (!memory || serial_of(backup) > serial_of(memory))) {
		json_decref(memory);
		memory = json_deep_copy(backup);
	}
	if (r < 0 && memory)
		memory_set_damage(
			memory, PROBLEM_STATE_DAMAGED, 1,
			"%s; the history's copy has taken its place; run 'gpuinfo-cli clear "
			"state_damaged'",
			err.message);
	if (memory)
		return memory;
	memory = memory_new(boot_id);
	if (r < 0)
		memory_set_damage(
			memory, PROBLEM_STATE_LOST, 1,
			"%s; a GPU that was lost since boot may have been forgotten, so count "
			"the GPUs, then run 'gpuinfo-cli clear state_lost'",
			err.message);
	return memory;
}

static void write_state_file(struct health *health)
{
	if (health->state_path)
		health->save_error = state_file_save(health->state_path, health->memory);
}

struct health *health_new(const struct health_settings *settings, const json_t *backup)
{
	struct health *health = xcalloc(1, sizeof(*health));

	health->state_path = settings->state_path ? xstrdup(settings->state_path) : NULL;
	health->period_ms = settings->period_ms;
	health->settle_ms = settings->settle_ms;
	health->baseline = baseline_check_new();
	health->memory = restore_memory(health->state_path, backup);
	/* A damaged file has just been moved away, and the news of that must outlast a crash. */
	write_state_file(health);
	health->saved = json_deep_copy(health->memory);
	return health;
}

void health_free(struct health *health)
{
	if (!health)
		return;
	json_decref(health->memory);
	json_decref(health->saved);
	baseline_check_free(health->baseline);
	free(health->state_path);
	free(health);
}

static struct health_input make_input(const struct health *health, const struct survey *survey,
				      const struct config *config)
{
	return (struct health_input){
		survey, config, health->period_ms, health->settle_ms, clock_now_ms(), time_now_ms()
	};
}

void health_observe(struct health *health, const struct survey *survey, const struct config *config,
		    const struct observation *observation)
{
	struct health_input input = make_input(health, survey, config);

	evaluate_observation(health->memory, &input, observation);
}

static void save_memory(struct health *health)
{
	if (!json_equal(health->memory, health->saved)) {
		json_put(health->memory, "serial", json_integer(serial_of(health->memory) + 1));
		json_decref(health->saved);
		health->saved = json_deep_copy(health->memory);
	} else if (!health->save_error) {
		return;
	}
	write_state_file(health);
}

json_t *health_list_problems(struct health *health, const struct survey *survey,
			     const struct config *config, const json_t *others)
{
	struct health_input input = make_input(health, survey, config);
	json_t *all_others = json_array(), *problems;

	json_array_extend(all_others, (json_t *)others);
	json_array_append(all_others,
			  baseline_check_run(health->baseline, config, survey->inventory));
	if (health->save_error)
		json_array_append_new(
			all_others,
			problem_new(PROBLEM_STATE_NOT_SAVED,
				    "cannot write %s: %s; a crash could forget the latest "
				    "damage, so check the folder",
				    health->state_path, strerror(-health->save_error)));
	problems = evaluate_problems(health->memory, &input, all_others);
	json_decref(all_others);
	save_memory(health);
	return problems;
}

void health_clear(struct health *health, const struct survey *survey, const json_t *problem)
{
	struct health_input input = make_input(health, survey, NULL);

	evaluate_clear(health->memory, &input, problem);
}

const json_t *health_memory(const struct health *health)
{
	return health->saved;
}
