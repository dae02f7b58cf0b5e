#include "proto/wire/params.h"

#include "proto/util/text.h"

#include <errno.h>

int params_check_names(const json_t *params, const char *names, struct error *err)
{
	const char *key;
	json_t *value;

	if (json_array_size(params))
		return error_set(err, -EINVAL, "params go by name, in an object");
	json_object_foreach((json_t *)params, key, value)
		if (!text_has_word(names, " ", key))
			return error_set(err, -EINVAL, "unknown param '%.64s'; there are: %s", key,
					 *names ? names : "none");
	return 0;
}

const json_t *params_get(const json_t *params, const char *key)
{
	const json_t *value = json_object_get(params, key);

	return json_is_null(value) ? NULL : value;
}

static bool is_text(const json_t *value)
{
	return json_is_string(value) &&
	       strlen(json_string_value(value)) == json_string_length(value);
}

int params_get_text(const json_t *params, const char *key, const char **out, struct error *err)
{
	const json_t *value = params_get(params, key);

	if (!value)
		return 0;
	if (!is_text(value))
		return error_set(err, -EINVAL, "'%s' must be a string", key);
	*out = json_string_value(value);
	return 0;
}

int params_get_count(const json_t *params, const char *key, json_int_t *out, struct error *err)
{
	const json_t *value = params_get(params, key);

	if (!value)
		return 0;
	if (!json_is_integer(value) || json_integer_value(value) < 0)
		return error_set(err, -EINVAL, "'%s' must be a whole number, 0 or more", key);
	*out = json_integer_value(value);
	return 0;
}

int params_get_bool(const json_t *params, const char *key, bool *out, struct error *err)
{
	const json_t *value = params_get(params, key);

	if (!value)
		return 0;
	if (!json_is_boolean(value))
		return error_set(err, -EINVAL, "'%s' must be true or false", key);
	*out = json_is_true(value);
	return 0;
}

int params_each_text(const json_t *params, const char *key, params_text_fn *fn, void *data,
		     struct error *err)
{
	const json_t *value = params_get(params, key);
	size_t count = json_is_array(value) ? json_array_size(value) : value != NULL;
	int r = 0;

	for (size_t i = 0; i < count && r == 0; i++) {
		const json_t *item = json_is_array(value) ? json_array_get(value, i) : value;

		if (!is_text(item))
			return error_set(err, -EINVAL, "'%s' must be an array of strings", key);
		r = fn(json_string_value(item), data, err);
	}
	return r;
}
