#include "proto/model/compare.h"

#include "proto/model/compare-ignored.h"
#include "proto/model/compare-kind.h"
#include "proto/model/compare-traits.h"
#include "proto/model/compare-votes.h"
#include "proto/model/problem.h"
#include "proto/util/alloc.h"
#include "proto/util/json-tree.h"
#include "proto/util/json.h"

#include <stdlib.h>

#define KIND_NO_GPU "no GPU"
/* A node that has errors and shows no GPU, as without its driver, may be of any kind. */
#define KIND_UNKNOWN "unknown"

/*
 * A kind has its "hostnames", a "product_name", and the number of hosts with each of its "layouts".
 * Hosts that are alike in all traits share one array of names, which is a "group". A kind's "sets"
 * map each layout, and then each set of traits, to the groups that have it. A set is kept as
 * compact JSON, which makes it a key and takes a tenth of the memory of the value.
 */
struct comparison {
	const struct inventory *baseline;
	const json_t *ignored;
	json_t *kinds; /* by name */
};

struct new_host {
	json_t *sets; /* those of its layout */
	/* For each of its own sets, this has a pointer to that set's array of groups. */
	struct buffer places;
	struct buffer text;
};

static void on_set(json_t *set, void *data)
{
	struct new_host *host = data;
	json_t *groups;

	host->text.len = 0;
	buffer_add_json(&host->text, set);
	groups = json_get_or_add(host->sets, buffer_text(&host->text), json_array);
	buffer_add(&host->places, &groups, sizeof(json_t *));
}

/* Hosts that are alike have the same @places, so those bytes are their group's key. */
static json_t *find_group(json_t *groups, const struct buffer *places)
{
	json_t *group = json_object_getn(groups, places->data, places->len);

	if (group)
		return group;
	group = json_array();
	json_object_setn_new_nocheck(groups, places->data, places->len, group);
	for (size_t i = 0; i < places->len / sizeof(json_t *); i++)
		json_array_append(((json_t **)places->data)[i], group);
	return group;
}

static void add_host(json_t *kind, const struct inventory *inventory)
{
	json_t *name = json_text(inventory->hostname);
	struct new_host host = { 0 };

	kind_add_layout(&host.text, inventory);
	votes_count(json_get_or_add(kind, "layouts", json_object), buffer_text(&host.text), 1);
	host.sets = json_get_or_add(json_get_or_add(kind, "sets", json_object),
				    buffer_text(&host.text), json_object);
	traits_each_set(inventory, on_set, &host);
	json_array_append(find_group(json_get_or_add(kind, "groups", json_object), &host.places),
			  name);
	json_array_append_new(json_get_or_add(kind, "hostnames", json_array), name);
	buffer_free(&host.places);
	buffer_free(&host.text);
}

static json_t *find_kind(json_t *kinds, const struct inventory *inventory)
{
	const struct gpu *card = kind_main_card(inventory);
	struct buffer name = { 0 };
	json_t *kind;

	if (card)
		kind_add_model(&name, card);
	else
		buffer_puts(&name,
			    problems_find_error(inventory->problems) ? KIND_UNKNOWN : KIND_NO_GPU);
	kind = json_get_or_add(kinds, buffer_text(&name), json_object);
	if (card && !json_object_get(kind, "product_name"))
		json_object_set(kind, "product_name", json_object_get(card->json, "product_name"));
	buffer_free(&name);
	return kind;
}

struct comparison *comparison_new(const struct inventory *baseline, const json_t *ignored)
{
	struct comparison *comparison = xmalloc(sizeof(*comparison));

	*comparison = (struct comparison){ baseline, ignored, json_object() };
	return comparison;
}

void comparison_free(struct comparison *comparison)
{
	json_decref(comparison->kinds);
	free(comparison);
}

void comparison_add(struct comparison *comparison, const struct inventory *inventory)
{
	const struct inventory *like = comparison->baseline ? comparison->baseline : inventory;

	add_host(find_kind(comparison->kinds, like), inventory);
}

static size_t count_hosts(const json_t *kind)
{
	return json_array_size(json_object_get(kind, "hostnames"));
}

/* Nodes of unknown kind join the largest one, where they stand out for having no GPU. */
static void place_unknown_hosts(json_t *kinds)
{
	json_t *unknown = json_object_get(kinds, KIND_UNKNOWN), *largest = NULL, *kind;
	const char *name;

	json_object_foreach(kinds, name, kind)
		if (kind != unknown && strcmp(name, KIND_NO_GPU) != 0 &&
		    count_hosts(kind) > count_hosts(largest))
			largest = kind;
	if (!unknown || !largest)
		return;
	json_array_extend(json_object_get(largest, "hostnames"),
			  json_object_get(unknown, "hostnames"));
	json_object_update(json_object_get(largest, "sets"), json_object_get(unknown, "sets"));
	json_object_del(kinds, KIND_UNKNOWN);
}

typedef void set_fn(const json_t *set, const json_t *hosts, void *data);

static void each_set(const json_t *kind, const char *usual_layout, set_fn *fn, void *data)
{
	const char *layout, *text;
	json_t *sets, *groups, *group;
	size_t i;

	json_object_foreach(json_object_get(kind, "sets"), layout, sets) {
		json_object_foreach(sets, text, groups) {
			json_t *set = json_loads(text, 0, NULL), *hosts = json_array();

			/* Once a card is missing, the others' slots no longer match. */
			if (strcmp(layout, usual_layout) != 0)
				json_object_del(set, "slot");
			json_array_foreach(groups, i, group)
				json_array_extend(hosts, group);
			fn(set, hosts, data);
			json_decref(hosts);
			json_decref(set);
		}
	}
}

/* A card that is in no usual slot has no vote. */
static void count_votes(const json_t *set, const json_t *hosts, void *votes)
{
	if (json_object_get(set, "slot") || !json_object_get(set, "gpus"))
		votes_add(votes, set, (json_int_t)json_array_size(hosts));
}

struct departure_search {
	const struct votes *votes;
	const json_t *ignored;
	/* The GPUs that depart, by trait, then usual value, then their own value, then host. */
	json_t *departures;
};

static void note_departures(const json_t *set, const json_t *hosts, void *data)
{
	const struct departure_search *search = data;
	struct buffer text = { 0 };
	json_t *value, *host;
	const char *trait;
	size_t i;

	json_object_foreach(json_object_get(set, "values"), trait, value) {
		json_t *place = search->departures;
		const char *usual;

		text.len = 0;
		buffer_add_json(&text, value);
		usual = votes_find_departure(search->votes, set, trait, buffer_text(&text));
		if (!usual || ignored_has(search->ignored, trait))
			continue;
		place = json_get_or_add(place, trait, json_object);
		place = json_get_or_add(place, usual, json_object);
		place = json_get_or_add(place, buffer_text(&text), json_object);
		json_array_foreach(hosts, i, host)
			json_array_extend(
				json_get_or_add(place, json_string_value(host), json_array),
				json_object_get(set, "gpus"));
	}
	buffer_free(&text);
}

/* The hosts of @voters say what is usual, and those of @kind are held against it. */
static json_t *find_departures(const json_t *kind, const json_t *voters, const json_t *ignored)
{
	const char *usual_layout = votes_find_winner(json_object_get(voters, "layouts"));
	struct votes *votes = votes_new();
	struct departure_search search = { votes, ignored, json_object() };

	each_set(voters, usual_layout, count_votes, votes);
	votes_close(votes);
	each_set(kind, usual_layout, note_departures, &search);
	votes_free(votes);
	/* Hosts answer in any order, and that should not show. */
	json_sort_members(search.departures, 3);
	return search.departures;
}

/* Hosts that have @value on the same GPUs make one outlier. */
static void add_outliers(json_t *outliers, const char *value, json_t *gpus_by_host)
{
	json_t *hosts_by_gpus = json_object(), *gpus, *hosts;
	struct buffer text = { 0 };
	const char *key;

	json_object_foreach(gpus_by_host, key, gpus) {
		json_sort(gpus);
		text.len = 0;
		buffer_add_json(&text, gpus);
		json_array_append_new(
			json_get_or_add(hosts_by_gpus, buffer_text(&text), json_array),
			json_string(key));
	}
	json_object_foreach(hosts_by_gpus, key, hosts)
		json_array_append_new(outliers,
				      json_pack("{sO so* so}", "hostnames", hosts, "gpus",
						field_from_list(json_loads(key, 0, NULL)), "value",
						json_loads(value, JSON_DECODE_ANY, NULL)));
	json_decref(hosts_by_gpus);
	buffer_free(&text);
}

static void add_differences(json_t *differences, const char *kind, json_t *departures)
{
	json_t *by_usual, *by_value, *by_host;
	const char *trait, *usual, *value;

	json_object_foreach(departures, trait, by_usual) {
		json_object_foreach(by_usual, usual, by_value) {
			json_t *outliers = json_array();

			json_object_foreach(by_value, value, by_host)
				add_outliers(outliers, value, by_host);
			json_array_append_new(differences,
					      json_pack("{ss ss so so}", "kind", kind, "field",
							trait, "usual",
							json_loads(usual, JSON_DECODE_ANY, NULL),
							"outliers", outliers));
		}
	}
}

json_t *comparison_finish(struct comparison *comparison)
{
	json_t *kinds = json_array(), *differences = json_array(), *baseline = NULL, *kind;
	const char *name;

	if (comparison->baseline) {
		baseline = json_object();
		add_host(baseline, comparison->baseline);
	}
	json_sort_members(comparison->kinds, 0);
	place_unknown_hosts(comparison->kinds);
	json_object_foreach(comparison->kinds, name, kind) {
		json_t *departures =
			find_departures(kind, baseline ? baseline : kind, comparison->ignored);

		json_object_del(kind, "sets");
		add_differences(differences, name, departures);
		json_decref(departures);
		json_array_append_new(kinds,
				      json_pack("{ss sO* sO}", "kind", name, "product_name",
						json_object_get(kind, "product_name"), "hostnames",
						json_sort(json_object_get(kind, "hostnames"))));
	}
	json_decref(baseline);
	return json_pack("{so so}", "kinds", kinds, "differences", differences);
}
