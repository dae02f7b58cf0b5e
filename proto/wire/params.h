/* A method's params. Each function returns 0 or -EINVAL, and takes null for absent. */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>
#include <stdbool.h>

/* Refuses a member that is not among the space-separated @names. @params may be NULL. */
int params_check_names(const json_t *params, const char *names, struct error *err);

/* The member, or NULL if it is absent or null. */
const json_t *params_get(const json_t *params, const char *key);

/* These leave *out alone if the member is absent. */
int params_get_text(const json_t *params, const char *key, const char **out, struct error *err);
int params_get_count(const json_t *params, const char *key, json_int_t *out, struct error *err);
int params_get_bool(const json_t *params, const char *key, bool *out, struct error *err);

typedef int params_text_fn(const char *text, void *data, struct error *err);

/* Calls @fn for the member if it is a string, or for each element if it is an array of them. */
int params_each_text(const json_t *params, const char *key, params_text_fn *fn, void *data,
		     struct error *err);
