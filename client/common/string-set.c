#include "client/common/string-set.h"

void string_set_free(struct string_set *set)
{
	json_decref(set->numbers);
	buffer_free(&set->entries);
	*set = (struct string_set){ 0 };
}

size_t string_set_count(const struct string_set *set)
{
	return json_object_size(set->numbers);
}

bool string_set_has(const struct string_set *set, const char *text)
{
	return json_object_get(set->numbers, text) != NULL;
}

bool string_set_add(struct string_set *set, const void *bytes, size_t len, size_t *number)
{
	const json_t *known = json_object_getn(set->numbers, bytes, len);
	void *entry;

	*number = known ? (size_t)json_integer_value(known) : string_set_count(set);
	if (known)
		return false;
	if (!set->numbers)
		set->numbers = json_object();
	json_object_setn_new_nocheck(set->numbers, bytes, len, json_integer((json_int_t)*number));
	/* jansson keeps members in the order in which they were added, and never moves them. */
	if (*number)
		entry = json_object_iter_next(set->numbers,
					      ((void **)set->entries.data)[*number - 1]);
	else
		entry = json_object_iter(set->numbers);
	buffer_add(&set->entries, &entry, sizeof(entry));
	return true;
}

const char *string_set_get(const struct string_set *set, size_t number, size_t *len)
{
	void *entry = ((void **)set->entries.data)[number];

	if (len)
		*len = json_object_iter_key_len(entry);
	return json_object_iter_key(entry);
}
