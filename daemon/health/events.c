#include "daemon/health/events.h"

#include "daemon/health/memory.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"

#include <stdlib.h>

struct event_search {
	json_t *record;
	const struct survey *survey;
	const json_t *problems;
	json_t *events;
};

/* Takes @message's reference. */
static json_t *add_event(json_t *events, const char *kind, json_t *message)
{
	json_t *event = json_pack("{ss so*}", "kind", kind, "message", message);

	json_array_append_new(events, event);
	return event;
}

static json_t *add_problem_event(json_t *events, const char *kind, const json_t *problem)
{
	static const char *const keys[] = { "code", "severity", "pci_address", "pci_addresses",
					    "gpus", "message",	NULL };

	return json_copy_members(add_event(events, kind, NULL), problem, keys);
}

static void add_card_event(const struct event_search *search, const char *address, const char *kind,
			   json_t *message)
{
	json_t *event = add_event(search->events, kind, message);

	json_put(event, "pci_address", json_string(address));
	json_put(event, "pci_addresses", json_pack("[s]", address));
	json_put(event, "gpus", inventory_list_partitions(search->survey->inventory, address));
}

static void compare_boot(const struct event_search *search, const char *boot_id)
{
	json_t *record = search->record, *problem;
	const char *identity;

	if (json_object_get(record, "boot_id") && !json_is(record, "boot_id", boot_id)) {
		add_event(search->events, "booted", json_string("the node has been rebooted"));
		json_object_foreach(json_object_get(record, "problems"), identity, problem)
			add_problem_event(search->events, "problem_ended", problem);
		json_object_del(record, "problems");
	}
	json_put(record, "boot_id", json_text(boot_id));
}

static bool same_member(const json_t *a, const json_t *b, const char *key)
{
	return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* A wait for the probe is left out, since the change that caused it has an event of its own. */
static void compare_problems(const struct event_search *search)
{
	json_t *before = memory_part(search->record, "problems"), *now = json_object(), *problem;
	const char *identity;
	size_t i;

	json_array_foreach(search->problems, i, problem) {
		char *name = problem_identify(problem);

		if (!json_is(problem, "code", PROBLEM_PROBE_PENDING))
			json_object_set(now, name, problem);
		free(name);
	}
	json_object_foreach(before, identity, problem)
		if (!json_object_get(now, identity))
			add_problem_event(search->events, "problem_ended", problem);
	json_object_foreach(now, identity, problem) {
		const json_t *old = json_object_get(before, identity);

		if (!same_member(old, problem, "severity"))
			add_problem_event(search->events, "problem_began", problem);
		if (json_is(problem, "code", PROBLEM_GPU_RESET) &&
		    !same_member(old, problem, "message"))
			add_problem_event(search->events, "gpu_reset", problem);
	}
	json_put(search->record, "problems", now);
}

/*
 * Records @now as the @name of @owner, and returns a sentence if it used to be something else. What
 * is not known at the moment, and so NULL, keeps its record.
 */
static json_t *compare_text(json_t *owner, const char *name, const char *now)
{
	const char *before = json_get_text(owner, name);
	json_t *message = NULL;

	if (before && now && strcmp(before, now) != 0)
		message = json_sprintf("%s changed from %s to %s", name, before, now);
	json_put(owner, name, json_string(now));
	return message;
}

static void compare_software(const struct event_search *search)
{
	static const struct {
		const char *kind, *name, *part, *key;
	} rows[] = {
		{ "driver_changed", "the driver", "driver", "version" },
		{ "driver_changed", "the kernel", "driver", "kernel" },
		{ "runtime_changed", "the ROCm release", "runtime", "rocm_release" },
		{ "runtime_changed", "the runtime's build", "runtime", "build" },
		{ "runtime_changed", "the runtime's library", "runtime", "path" },
	};
	const json_t *inventory = search->survey->inventory->json;

	array_foreach(row, rows) {
		const char *now = json_get_text(json_object_get(inventory, row->part), row->key);
		json_t *message =
			compare_text(memory_part(search->record, "software"), row->name, now);

		if (message)
			add_event(search->events, row->kind, message);
	}
}

static void compare_card_text(const struct event_search *search, const char *address,
			      const char *kind, const char *name, const char *now)
{
	json_t *change = compare_text(memory_card(search->record, address), name, now);

	if (change)
		add_card_event(
			search, address, kind,
			json_sprintf("on the GPU at %s, %s", address, json_string_value(change)));
	json_decref(change);
}

static void compare_card(const struct event_search *search, const char *address, const json_t *gpu)
{
	static const struct {
		const char *kind, *name, *key;
	} rows[] = {
		{ "repartitioned", "the compute partition mode", "compute_partition_mode" },
		{ "repartitioned", "the memory partition mode", "memory_partition_mode" },
		{ "firmware_changed", "the VBIOS", "vbios" },
		{ "gpu_added", "the serial number", "serial_number" },
	};
	const json_t *firmware;
	size_t i;

	array_foreach(row, rows)
		compare_card_text(search, address, row->kind, row->name,
				  json_get_text(gpu, row->key));
	json_array_foreach(json_object_get(gpu, "firmware"), i, firmware)
		compare_card_text(search, address, "firmware_changed",
				  json_get_text(firmware, "name"),
				  json_get_text(firmware, "version"));
}

/* A card that only waits for the driver, as all do early in a boot, has not gone. */
static bool has_gone(const struct event_search *search, const char *address)
{
	const struct survey *survey = search->survey;

	if (inventory_find_card(survey->inventory, address))
		return false;
	return !json_object_get(survey->cards, address) ||
	       (survey->driver_loaded && !survey->driver_in_flux &&
		!problems_find(search->problems, PROBLEM_PROBE_PENDING));
}

/* The GPUs that are there when the history begins have not come. */
static void compare_cards(const struct event_search *search)
{
	const struct inventory *inventory = search->survey->inventory;
	bool first = !json_object_get(search->record, "cards");
	json_t *cards = memory_part(search->record, "cards"), *card;
	const char *address;
	void *next;

	json_object_foreach_safe(cards, next, address, card) {
		if (!has_gone(search, address))
			continue;
		add_card_event(search, address, "gpu_removed",
			       json_sprintf("the GPU at %s has gone", address));
		json_object_del(cards, address);
	}
	for (size_t i = 0; i < inventory->gpu_count; i++) {
		address = json_get_text(inventory->gpus[i].json, "pci_address");
		if (!address || inventory->gpus[i].physical != i)
			continue;
		if (!first && !json_object_get(cards, address))
			add_card_event(search, address, "gpu_added",
				       json_sprintf("a GPU has come at %s", address));
		compare_card(search, address, inventory->gpus[i].json);
	}
}

void events_find(json_t *record, const struct survey *survey, const json_t *problems,
		 const char *boot_id, json_t *events)
{
	struct event_search search = { record, survey, problems, events };

	compare_boot(&search, boot_id);
	compare_software(&search);
	if (survey->cards)
		compare_cards(&search);
	compare_problems(&search);
}

void events_add_cleared(json_t *record, const json_t *problem, uid_t uid, json_t *events)
{
	char *identity = problem_identify(problem);

	json_put(add_problem_event(events, "problem_cleared", problem), "uid", json_integer(uid));
	json_object_del(json_object_get(record, "problems"), identity);
	free(identity);
}
