/* The names of the traits that a comparison is told to leave out. */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>
#include <stdbool.h>

/*
 * Appends each name in @list, which is as a person typed it, to the array @names. Returns 0, or
 * -EINVAL if one is neither a field nor a trait.
 */
int ignored_parse(const char *list, json_t *names, struct error *err);

/* Whether @names has @trait, or the field that it is a member of. */
bool ignored_has(const json_t *names, const char *trait);
