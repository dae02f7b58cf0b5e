#include "daemon/health/evaluate.h"

#include "daemon/health/card-check.h"
#include "daemon/health/memory.h"
#include "daemon/health/presence.h"
#include "proto/model/verdict.h"
#include "proto/util/json.h"
#include "proto/util/times.h"

#include <stdlib.h>

void evaluate_observation(json_t *memory, const struct health_input *input,
			  const struct observation *observation)
{
	const char *address = json_get_text(observation->gpu->json, "pci_address");
	struct card_check check = { input, observation, observation->sample->readings, address,
				    memory_card(memory, address) };

	damage_check(&check);
	conditions_check(&check);
}

static const struct rule *find_rule(const struct config *config, const char *code)
{
	for (size_t i = 0; i < config->rule_count; i++)
		if (!strcmp(config->rules[i].code, code))
			return &config->rules[i];
	return NULL;
}

static const char *card_of(const json_t *problem)
{
	const char *address = json_get_text(problem, "pci_address");

	return address ? address : "";
}

/*
 * @entry is damage or a condition in the memory, and @address is NULL for the node's own. The list
 * is kept in the order of the addresses, since the memory's is that in which the cards answered.
 */
static json_t *add_remembered(json_t *problems, const char *address, const char *code,
			      const json_t *entry)
{
	const char *message = json_get_text(entry, "message");
	json_t *problem = problem_new(code, "%s", message ? message : code);
	size_t position = json_array_size(problems);

	json_put(problem, "pci_address", address ? json_text(address) : NULL);
	while (position &&
	       strcmp(card_of(json_array_get(problems, position - 1)), card_of(problem)) > 0)
		position--;
	json_array_insert_new(problems, position, problem);
	return problem;
}

static void add_damage(json_t *problems, const char *address, json_t *owner)
{
	const char *code;
	json_t *entry;

	json_object_foreach(json_object_get(owner, "damage"), code, entry)
		add_remembered(problems, address, code, entry);
}

/* What a rule found is forgotten when the config no longer has the rule. */
static void add_conditions(json_t *problems, const struct config *config, const char *address,
			   json_t *card)
{
	json_t *conditions = json_object_get(card, "conditions"), *entry;
	const char *code;
	void *next;

	json_object_foreach_safe(conditions, next, code, entry) {
		const struct rule *rule = find_rule(config, code);
		json_t *problem;

		if (!rule && !problem_kind_find(code)) {
			json_object_del(conditions, code);
		} else if (json_get_bool(entry, "stands")) {
			problem = add_remembered(problems, address, code, entry);
			if (rule)
				problem_set_severity(problem, rule->severity);
		}
	}
}

static json_t *list_remembered(json_t *memory, const struct config *config)
{
	json_t *problems = json_array(), *card;
	const char *address;

	add_damage(problems, NULL, memory);
	json_object_foreach(json_object_get(memory, "cards"), address, card) {
		add_damage(problems, address, card);
		add_conditions(problems, config, address, card);
	}
	return problems;
}

static void apply_severities(json_t *problems, const struct config *config)
{
	for (size_t i = json_array_size(problems); i--;) {
		json_t *problem = json_array_get(problems, i);
		const char *code = json_get_text(problem, "code");

		if (json_is(config->severities, code, "ignore"))
			json_array_remove(problems, i);
		else
			json_put(problem, "severity",
				 json_incref(json_object_get(config->severities, code)));
	}
}

/*
 * Each Radeon that cannot be used is only a warning, since it may be there for a display. A card
 * that has no KFD node may be an APU's, so it counts only on a node that has no other GPU.
 */
static json_t *check_any_usable(const struct inventory *inventory, const json_t *problems)
{
	bool has_discrete =
		!inventory->gpu_count && problems_find(problems, PROBLEM_GPU_NOT_INITIALIZED);

	if (problems_find_error(problems) || problems_find(problems, PROBLEM_PROBE_PENDING))
		return NULL;
	for (size_t i = 0; i < inventory->gpu_count; i++) {
		if (json_get_bool(inventory->gpus[i].json, "integrated"))
			continue;
		if (inventory->gpus[i].usable)
			return NULL;
		has_discrete = true;
	}
	return has_discrete
		       ? problem_new(PROBLEM_NO_USABLE_GPU,
				     "none of the node's discrete GPUs can be used; the warnings "
				     "say why")
		       : NULL;
}

/* Whichever way a problem names its GPUs, it gets the other ways too. */
static void name_gpus(json_t *problem, const struct inventory *inventory)
{
	json_t *address = json_object_get(problem, "pci_address"), *index;
	json_t *indices = json_object_get(problem, "gpus"), *addresses = json_array();
	size_t i;

	if (address) {
		json_array_append(addresses, address);
		json_put(problem, "gpus",
			 inventory_list_partitions(inventory, json_string_value(address)));
	}
	json_array_foreach(indices, i, index) {
		address = json_object_get(inventory->gpus[json_integer_value(index)].json,
					  "pci_address");
		if (address && !json_has_text(addresses, json_string_value(address)))
			json_array_append(addresses, address);
	}
	if (json_array_size(addresses) == 1)
		json_object_set(problem, "pci_address", json_array_get(addresses, 0));
	if (json_array_size(addresses))
		json_object_set(problem, "pci_addresses", addresses);
	json_decref(addresses);
}

static void complete_problems(json_t *problems, json_t *memory, const struct health_input *input)
{
	json_t *standing = json_object(), *problem;
	size_t i;

	json_array_foreach(problems, i, problem) {
		char *identity;
		json_t *since;

		name_gpus(problem, input->survey->inventory);
		identity = problem_identify(problem);
		since = json_object_get(json_object_get(memory, "since"), identity);
		since = json_is_string(since) ? json_incref(since) : time_format(input->time_ms);
		json_object_set(problem, "since", since);
		json_put(standing, identity, since);
		free(identity);
	}
	json_put(memory, "since", standing);
}

json_t *evaluate_problems(json_t *memory, const struct health_input *input, const json_t *others)
{
	const struct inventory *inventory = input->survey->inventory;
	json_t *problems = presence_check(memory, input), *item, *sorted;
	json_t *remembered = list_remembered(memory, input->config);
	size_t i;

	/* The next check asks whether there is an error yet, and the site has a say in that. */
	apply_severities(problems, input->config);
	json_array_append_new(problems, check_any_usable(inventory, problems));
	json_array_append_new(problems,
			      verdict_check_count(inventory, problems, input->config->expect));
	json_array_extend(problems, remembered);
	json_decref(remembered);
	json_array_foreach(others, i, item)
		json_array_append_new(problems, json_copy(item));
	apply_severities(problems, input->config);
	complete_problems(problems, memory, input);
	sorted = problems_sort(problems);
	json_decref(problems);
	return sorted;
}

void evaluate_clear(json_t *memory, const struct health_input *input, const json_t *problem)
{
	const char *address = json_get_text(problem, "pci_address");
	json_t *owner = address ? memory_card(memory, address) : memory;

	json_object_del(json_object_get(owner, "damage"), json_get_text(problem, "code"));
	if (address && json_is(problem, "code", PROBLEM_GPU_LOST))
		presence_accept_loss(memory, input, address);
}
