/* For JSON values that serve as maps and lists while a result is being gathered. */
#pragma once

#include <jansson.h>

/* The member @key of @object. If there is none, it is first made by @make, such as json_array. */
json_t *json_get_or_add(json_t *object, const char *key, json_t *(*make)(void));

/* Sorts an array of integers, or of strings with node9 before node10. Returns @array. */
json_t *json_sort(json_t *array);

/* Puts the members of @object, and of objects up to @depth levels inside it, in that order. */
void json_sort_members(json_t *object, unsigned int depth);
