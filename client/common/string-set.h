/* Strings of any bytes, each kept once, and numbered from 0 in the order in which they came. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>
#include <stdbool.h>

/* A zeroed struct is an empty set. */
struct string_set {
	json_t *numbers;       /* by string */
	struct buffer entries; /* an iterator of @numbers for each string */
};

void string_set_free(struct string_set *set); /* leaves it empty */

size_t string_set_count(const struct string_set *set);
bool string_set_has(const struct string_set *set, const char *text);

/* Gives the string's number, and returns whether the string is new. */
bool string_set_add(struct string_set *set, const void *bytes, size_t len, size_t *number);

/* The string has a NUL after it, and lasts as long as the set. @len may be NULL. */
const char *string_set_get(const struct string_set *set, size_t number, size_t *len);
