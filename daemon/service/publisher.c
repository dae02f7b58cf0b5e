#include "daemon/service/publisher.h"

#include "proto/method/method.h"
#include "proto/model/verdict.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <stdlib.h>

enum {
	CHANGED_INVENTORY = 1 << 0,
	CHANGED_HEALTH = 1 << 1,
};

struct publisher {
	struct server *server;
	bool knows_past;
	struct inventory *inventory;
	json_t *whole_query, *health; /* results */
	json_int_t generation;
};

struct publisher *publisher_new(struct server *server, bool knows_past)
{
	struct publisher *publisher = xcalloc(1, sizeof(*publisher));

	publisher->server = server;
	publisher->knows_past = knows_past;
	return publisher;
}

static void release_generation(struct publisher *publisher)
{
	inventory_unref(publisher->inventory);
	json_decref(publisher->whole_query);
	json_decref(publisher->health);
}

void publisher_free(struct publisher *publisher)
{
	release_generation(publisher);
	free(publisher);
}

/* This is quick while the survey stays the same, since the two then share their members. */
static bool hardware_differs(const struct inventory *a, const struct inventory *b)
{
	for (const struct field *field = inventory_fields; field->key; field++) {
		const json_t *x = json_object_get(a->json, field->key);
		const json_t *y = json_object_get(b->json, field->key);

		if (x != y && !text_has_word("generation healthy problems", " ", field->key) &&
		    !json_equal(x, y))
			return true;
	}
	return false;
}

static unsigned int find_changes(const struct inventory *last, const struct inventory *surveyed,
				 const json_t *problems)
{
	unsigned int changes;

	if (!last)
		return CHANGED_INVENTORY | CHANGED_HEALTH;
	changes = hardware_differs(last, surveyed) ? CHANGED_INVENTORY : 0;
	if (!json_equal(problems, last->problems) ||
	    (changes && verdict_count_usable(surveyed) != verdict_count_usable(last)))
		changes |= CHANGED_HEALTH;
	return changes;
}

static struct inventory *add_verdict(const struct publisher *publisher,
				     const struct inventory *surveyed, json_t *problems)
{
	json_t *json = json_copy(surveyed->json), *healthy = verdict_from_problems(problems);
	struct inventory *inventory;

	json_put(json, "generation", json_integer(publisher->generation));
	json_put(json, "healthy", publisher->knows_past || json_is_false(healthy) ? healthy : NULL);
	json_object_set(json, "problems", problems);
	inventory = inventory_new_own(fields_in_order(inventory_fields, json));
	json_decref(json);
	return inventory;
}

bool publisher_update(struct publisher *publisher, const struct inventory *surveyed,
		      json_t *problems)
{
	unsigned int changes = find_changes(publisher->inventory, surveyed, problems);
	struct call call = { 0 };
	struct error ignored;

	if (!changes)
		return false;
	release_generation(publisher);
	publisher->generation++;
	publisher->inventory = add_verdict(publisher, surveyed, problems);
	call.inventory = publisher->inventory;
	method_query(&call, &publisher->whole_query, &ignored);
	method_health(&call, &publisher->health, &ignored);
	server_cache_result(publisher->server, publisher->whole_query);
	server_announce(publisher->server, changes);
	return true;
}

const struct inventory *publisher_inventory(const struct publisher *publisher)
{
	return publisher->inventory;
}

json_t *publisher_whole_query(const struct publisher *publisher)
{
	return json_incref(publisher->whole_query);
}

json_t *publisher_describe(const struct publisher *publisher, unsigned int changes)
{
	json_t *state = json_copy(publisher->health), *names = json_array();

	if (changes & CHANGED_INVENTORY)
		json_array_append_new(names, json_string("inventory"));
	if (changes & CHANGED_HEALTH)
		json_array_append_new(names, json_string("health"));
	json_put(state, "gpu_count", json_integer((json_int_t)publisher->inventory->gpu_count));
	json_put(state, "changes", names);
	return state;
}
