#include "daemon/health/card-check.h"
#include "daemon/health/memory.h"
#include "proto/util/json.h"

/* KFD's links are read while the driver may still be adding them, and again a tick later. */
#define LOST_PEER_PERIODS 2

#define CURE "then reboot or run 'gpuinfo-cli clear'"

/* @format takes the card's address, and then the count of all such damage that stands. */
static void add_damage(const struct card_check *check, const char *code, json_int_t rise,
		       const char *format)
{
	json_int_t count = memory_damage_count(check->card, code) + rise;

	if (rise)
		memory_set_damage(check->card, code, count, format, check->address, count);
}

/* The rise of the counter @key of the readings, or 0 if they lack it. */
static json_int_t note_reading(const struct card_check *check, const char *key)
{
	json_int_t value = json_get_int(check->readings, key, -1);

	return value < 0 ? 0 : memory_note_counter(check->card, key, value);
}

static void check_ecc(const struct card_check *check)
{
	json_int_t earlier = 0, rose = 0, deferred = note_reading(check, "ras_poison_events");
	const json_t *block;
	size_t i;

	json_array_foreach(json_object_get(check->readings, "ecc"), i, block) {
		bool known = memory_has_block(check->card, block, "uncorrectable");

		*(known ? &rose : &earlier) +=
			memory_note_block(check->card, block, "uncorrectable");
		deferred += memory_note_block(check->card, block, "deferred");
	}
	add_damage(check, PROBLEM_ECC_EARLIER, earlier,
		   "the GPU at %s has uncorrectable ECC errors (%lld) from before gpuinfod first "
		   "read it; see dmesg, reset or replace it, " CURE);
	add_damage(check, PROBLEM_ECC_ROSE, rose,
		   "uncorrectable ECC errors on the GPU at %s rose by %lld; see dmesg, reset or "
		   "replace it, " CURE);
	add_damage(check, PROBLEM_ECC_DEFERRED, deferred,
		   "the GPU at %s has deferred or poison errors (%lld), and a job that touches "
		   "such memory is killed; see dmesg, " CURE);
}

static void check_fatal_events(const struct card_check *check)
{
	add_damage(check, PROBLEM_RAS_FATAL, note_reading(check, "ras_fatal_events"),
		   "ras/event_state of the GPU at %s counts fatal errors (%lld); see dmesg, reset "
		   "or replace it, " CURE);
}

/* A reset leaves a core dump for some minutes, under a name that is never used again. */
static void check_reset(const struct card_check *check)
{
	const char *dump = json_get_text(check->readings, "coredump");

	if (!dump || json_is(check->card, "coredump", dump))
		return;
	json_put(check->card, "coredump", json_string(dump));
	add_damage(check, PROBLEM_GPU_RESET, 1,
		   "the GPU at %s hung and was reset (%lld so far); see dmesg for the job that "
		   "caused it, " CURE);
}

/* Being down counts as 1, so that a link that an admin has accepted must come up to fail again. */
static void check_xgmi_ports(const struct card_check *check)
{
	const json_t *link;
	size_t i;

	json_array_foreach(json_object_get(check->readings, "xgmi_links"), i, link) {
		json_int_t port = json_get_int(link, "port", 0);
		struct error name;

		error_format(&name, "xgmi port %lld down", port);
		if (json_object_get(link, "up") &&
		    memory_note_counter(check->card, name.message, !json_get_bool(link, "up")))
			memory_set_damage(check->card, PROBLEM_XGMI_LINK_DOWN, 1,
					  "XGMI port %lld of the GPU at %s went down; see dmesg, "
					  "reseat or replace the GPU, " CURE,
					  port, check->address);
	}
}

static bool is_xgmi(const json_t *kinds, char symbol)
{
	const json_t *kind;
	size_t i;

	json_array_foreach(kinds, i, kind)
		if (*json_get_text(kind, "symbol") == symbol)
			return json_is(kind, "type", "xgmi");
	return false;
}

/* Whether any partition of one physical GPU has an XGMI link to any partition of the other. */
static bool are_linked(const struct inventory *inventory, unsigned int from, unsigned int to)
{
	const json_t *links = json_object_get(inventory->json, "links");

	for (size_t i = from; i < inventory->gpu_count; i++) {
		const char *row;

		if (inventory->gpus[i].physical != from)
			continue;
		row = json_string_value(json_array_get(json_object_get(links, "matrix"), i));
		for (size_t j = to; row && j < inventory->gpu_count; j++)
			if (inventory->gpus[j].physical == to &&
			    is_xgmi(json_object_get(links, "kinds"), row[j]))
				return true;
	}
	return false;
}

/* A peer's entry counts the periods for which it has been there without its link. */
static void check_peer(const struct card_check *check, const struct gpu *peer, const char *address)
{
	const struct observation *observation = check->observation;
	json_t *peers = memory_part(check->card, "peers"), *entry = json_object_get(peers, address);

	if (are_linked(check->input->survey->inventory, observation->gpu->index, peer->index)) {
		if (!entry || json_object_size(entry))
			json_put(peers, address, json_object());
	} else if (entry && memory_count_period(entry, observation->period, LOST_PEER_PERIODS)) {
		json_object_del(peers, address);
		memory_set_damage(
			check->card, PROBLEM_XGMI_LINK_DOWN, 1,
			"the GPU at %s has lost its XGMI link to the one at %s; see dmesg, "
			"reseat or replace the GPU, " CURE,
			check->address, address);
	}
}

/* A peer that is gone altogether has a problem of its own. */
static void check_xgmi_peers(const struct card_check *check)
{
	const struct inventory *inventory = check->input->survey->inventory;
	const struct gpu *self = check->observation->gpu;

	if (!check->observation->periodic || inventory_is_pending(inventory) ||
	    !(json_get_int(self->json, "xgmi_peers", 0) || json_object_get(check->card, "peers")))
		return;
	for (const struct gpu *peer = inventory->gpus;
	     peer < inventory->gpus + inventory->gpu_count; peer++) {
		const char *address;

		if (peer == self || peer->physical != peer->index)
			continue;
		address = json_get_text(peer->json, "pci_address");
		if (address)
			check_peer(check, peer, address);
	}
}

void damage_check(const struct card_check *check)
{
	check_ecc(check);
	check_fatal_events(check);
	check_reset(check);
	check_xgmi_ports(check);
	check_xgmi_peers(check);
}
