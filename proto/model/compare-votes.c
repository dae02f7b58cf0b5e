#include "proto/model/compare-votes.h"

#include "proto/util/alloc.h"
#include "proto/util/json-tree.h"
#include "proto/util/json.h"

#include <stdio.h>
#include <stdlib.h>

/*
 * There is a poll for each trait in each scope. It has the counts of the values in "all" and, by
 * slot, in "slots". Closing it adds the winners: "usual" by slot, "usual_anywhere" as a set, and
 * "commonest".
 */
struct votes {
	json_t *polls; /* by scope, then by trait */
};

struct slot_name {
	char text[24];
};

static struct slot_name name_slot(const json_t *set)
{
	struct slot_name name;

	snprintf(name.text, sizeof(name.text), "%lld", json_get_int(set, "slot", -1));
	return name;
}

static json_t *branch(json_t *object, const char *key)
{
	return json_get_or_add(object, key, json_object);
}

struct votes *votes_new(void)
{
	struct votes *votes = xmalloc(sizeof(*votes));

	votes->polls = json_object();
	return votes;
}

void votes_free(struct votes *votes)
{
	json_decref(votes->polls);
	free(votes);
}

void votes_count(json_t *counts, const char *key, json_int_t amount)
{
	json_put(counts, key, json_integer(json_get_int(counts, key, 0) + amount));
}

void votes_add(struct votes *votes, const json_t *set, json_int_t hosts)
{
	json_t *polls = branch(votes->polls, json_get_text(set, "scope")), *value;
	struct slot_name slot = name_slot(set);
	struct buffer text = { 0 };
	const char *trait;

	json_object_foreach(json_object_get(set, "values"), trait, value) {
		json_t *poll = branch(polls, trait);

		text.len = 0;
		buffer_add_json(&text, value);
		votes_count(branch(poll, "all"), buffer_text(&text), hosts);
		votes_count(branch(branch(poll, "slots"), slot.text), buffer_text(&text), hosts);
	}
	buffer_free(&text);
}

/*
 * A tie goes to the count in @second, and then to the last in version order. That is the newer
 * version, the higher number, true and the empty list, so the poorer node is the odd one.
 */
static const char *find_winner(const json_t *counts, const json_t *second)
{
	const char *winner = NULL, *key;
	json_t *count;

	json_object_foreach((json_t *)counts, key, count) {
		json_int_t lead = 1;

		if (winner)
			lead = json_integer_value(count) - json_get_int(counts, winner, 0);
		if (!lead)
			lead = json_get_int(second, key, 0) - json_get_int(second, winner, 0);
		if (!lead)
			lead = strverscmp(key, winner);
		if (lead > 0)
			winner = key;
	}
	return winner;
}

const char *votes_find_winner(const json_t *counts)
{
	return find_winner(counts, NULL);
}

static void close_poll(json_t *poll)
{
	json_t *all = json_object_get(poll, "all"), *counts;
	const char *slot;

	json_object_foreach(json_object_get(poll, "slots"), slot, counts) {
		const char *winner = find_winner(counts, all);

		json_put(branch(poll, "usual"), slot, json_string(winner));
		json_object_set(branch(poll, "usual_anywhere"), winner,
				json_object_get(all, winner));
	}
	json_put(poll, "commonest",
		 json_string(votes_find_winner(json_object_get(poll, "usual_anywhere"))));
}

void votes_close(struct votes *votes)
{
	const char *scope, *trait;
	json_t *polls, *poll;

	json_object_foreach(votes->polls, scope, polls)
		json_object_foreach(polls, trait, poll)
			close_poll(poll);
}

const char *votes_find_departure(const struct votes *votes, const json_t *set, const char *trait,
				 const char *value)
{
	const json_t *poll =
		json_object_get(json_object_get(votes->polls, json_get_text(set, "scope")), trait);
	struct slot_name slot = name_slot(set);
	const char *usual = json_get_text(json_object_get(poll, "usual"), slot.text);

	if (usual)
		return strcmp(usual, value) ? usual : NULL;
	if (json_object_get(json_object_get(poll, "usual_anywhere"), value))
		return NULL;
	return json_get_text(poll, "commonest");
}
