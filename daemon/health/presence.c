#include "daemon/health/presence.h"

#include "daemon/health/memory.h"
#include "daemon/inventory/pci.h"
#include "proto/util/json.h"

#include <sys/param.h>

/* A GPU that is being repartitioned has no KFD node for a moment, and is not lost. */
#define REPARTITION_GRACE_MS 2000
/* amdgpu starts its GPUs one after another, which takes some seconds for each. */
#define LOADING_GRACE_SETTLE_TIMES 4

#define ACCEPT "or accept it with 'gpuinfo-cli clear --gpu %s'"

struct presence {
	const struct health_input *input;
	json_t *lost;	 /* problems */
	json_t *awaited; /* the addresses of the cards that are in their grace */
};

static int64_t grace_ms(const struct health_input *input)
{
	if (input->survey->driver_in_flux)
		return LOADING_GRACE_SETTLE_TIMES * input->settle_ms;
	return input->survey->driver_loaded ? MIN(input->settle_ms, REPARTITION_GRACE_MS)
					    : input->settle_ms;
}

/* Admins unbind cards and reload the driver, so unlike leaving the bus this is not damage. */
static void check_card_without_node(struct presence *presence, const char *address, json_t *card)
{
	const struct health_input *input = presence->input;
	json_int_t since_ms = json_get_int(card, "missing_since_ms", input->uptime_ms);

	json_put(card, "missing_since_ms", json_integer(since_ms));
	if (input->uptime_ms - since_ms < grace_ms(input))
		json_array_append_new(presence->awaited, json_text(address));
	else if (!memory_damage_count(card, PROBLEM_GPU_LOST))
		problems_add_for_card(
			presence->lost, address,
			problem_new(PROBLEM_GPU_LOST,
				    "the GPU at %s is gone from the driver; see dmesg, "
				    "then reload the driver, " ACCEPT,
				    address, address));
}

static void check_absent_card(struct presence *presence, const char *address, json_t *card)
{
	const struct survey *survey = presence->input->survey;
	const json_t *on_bus = json_object_get(survey->cards, address);
	bool expected = json_get_bool(card, "expected");

	json_object_del(card, "conditions");
	/* The driver's counters begin again at 0 when it is loaded. */
	if (!survey->driver_loaded)
		json_object_del(card, "counters");
	if (on_bus && expected && !pci_has_other_driver(on_bus))
		check_card_without_node(presence, address, card);
	else
		json_object_del(card, "missing_since_ms");
	if (!on_bus && (expected || json_get_bool(card, "expected_on_bus")))
		memory_set_damage(
			card, PROBLEM_GPU_LOST, 1,
			"the GPU at %s is gone from the PCI bus; see dmesg, then reboot, " ACCEPT,
			address, address);
}

static void note_present_card(const char *address, json_t *card)
{
	json_put(card, "expected", json_true());
	json_object_del(card, "missing_since_ms");
	if (memory_damage_count(card, PROBLEM_GPU_LOST))
		memory_set_damage(
			card, PROBLEM_GPU_LOST, 1,
			"the GPU at %s was gone from the PCI bus for a time; see dmesg, then "
			"reboot, " ACCEPT,
			address, address);
}

static bool is_for_amdgpu(const json_t *on_bus)
{
	return json_is(on_bus, "driver", "amdgpu") ||
	       (json_get_bool(on_bus, "instinct") && !pci_has_other_driver(on_bus));
}

/* A card that is too broken to get a KFD node must not make the node healthy by falling off. */
static void note_cards_on_bus(json_t *memory, const struct survey *survey)
{
	const char *address;
	json_t *on_bus;

	json_object_foreach((json_t *)survey->cards, address, on_bus)
		if (is_for_amdgpu(on_bus))
			json_put(memory_card(memory, address), "expected_on_bus", json_true());
	json_object_foreach((json_t *)survey->first_cards, address, on_bus)
		if (is_for_amdgpu(on_bus) &&
		    !json_object_get(memory_card(memory, address), "expected_on_bus"))
			json_put(memory_card(memory, address), "expected_on_bus", json_true());
}

static void check_cards(struct presence *presence, json_t *memory)
{
	const struct inventory *inventory = presence->input->survey->inventory;
	json_t *present = json_object(), *card;
	const char *address;

	note_cards_on_bus(memory, presence->input->survey);
	for (size_t i = 0; i < inventory->gpu_count; i++) {
		if (inventory->gpus[i].physical != i)
			continue;
		address = json_get_text(inventory->gpus[i].json, "pci_address");
		if (!address)
			continue;
		json_put(present, address, json_true());
		note_present_card(address, memory_card(memory, address));
	}
	json_object_foreach(json_object_get(memory, "cards"), address, card)
		if (!json_object_get(present, address))
			check_absent_card(presence, address, card);
	json_decref(present);
}

static bool grace_explains(const json_t *awaited, const json_t *problem)
{
	if (json_is(problem, "code", PROBLEM_GPU_NOT_INITIALIZED))
		return json_has_text(awaited, json_get_text(problem, "pci_address"));
	return json_array_size(awaited) && (json_is(problem, "code", PROBLEM_NO_DRIVER) ||
					    json_is(problem, "code", PROBLEM_PROBE_PENDING));
}

json_t *presence_check(json_t *memory, const struct health_input *input)
{
	struct presence presence = { input, json_array(), json_array() };
	json_t *problems = json_array(), *problem;
	size_t i;

	if (input->survey->cards)
		check_cards(&presence, memory);
	if (json_array_size(presence.awaited)) {
		problem = problem_new(PROBLEM_PROBE_PENDING,
				      "the driver may be reloading or "
				      "repartitioning a GPU; try again shortly");
		json_object_set(problem, "pci_addresses", presence.awaited);
		json_array_append_new(problems, problem);
	}
	json_array_foreach(input->survey->inventory->problems, i, problem)
		if (!grace_explains(presence.awaited, problem))
			json_array_append_new(problems, json_copy(problem));
	json_array_extend(problems, presence.lost);
	json_decref(presence.lost);
	json_decref(presence.awaited);
	return problems;
}

void presence_accept_loss(json_t *memory, const struct health_input *input, const char *address)
{
	json_t *card = memory_card(memory, address);

	if (inventory_find_card(input->survey->inventory, address))
		return;
	json_object_del(card, "expected");
	json_put(card, "expected_on_bus", json_false());
}
