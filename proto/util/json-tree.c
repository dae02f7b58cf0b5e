#include "proto/util/json-tree.h"

#include "proto/util/alloc.h"

#include <stdlib.h>
#include <string.h>

json_t *json_get_or_add(json_t *object, const char *key, json_t *(*make)(void))
{
	json_t *member = json_object_get(object, key);

	if (!member) {
		member = make();
		json_object_set_new_nocheck(object, key, member);
	}
	return member;
}

static int compare_items(const void *first, const void *second)
{
	const json_t *a = *(json_t *const *)first, *b = *(json_t *const *)second;

	if (json_is_string(a))
		return strverscmp(json_string_value(a), json_string_value(b));
	return (json_integer_value(a) > json_integer_value(b)) -
	       (json_integer_value(a) < json_integer_value(b));
}

json_t *json_sort(json_t *array)
{
	size_t count = json_array_size(array);
	json_t **items = xcalloc(count, sizeof(json_t *));

	for (size_t i = 0; i < count; i++)
		items[i] = json_incref(json_array_get(array, i));
	qsort(items, count, sizeof(json_t *), compare_items);
	for (size_t i = 0; i < count; i++)
		json_array_set_new(array, i, items[i]);
	free(items);
	return array;
}

/* jansson keeps members in the order in which they were added. */
void json_sort_members(json_t *object, unsigned int depth)
{
	json_t *keys = json_array(), *member, *item;
	const char *key;
	size_t i;

	json_object_foreach(object, key, member)
		json_array_append_new(keys, json_string_nocheck(key));
	json_sort(keys);
	json_array_foreach(keys, i, item) {
		key = json_string_value(item);
		member = json_incref(json_object_get(object, key));
		if (depth)
			json_sort_members(member, depth - 1);
		json_object_del(object, key);
		json_object_set_new_nocheck(object, key, member);
	}
	json_decref(keys);
}
