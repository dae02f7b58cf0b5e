#include "client/cli/gpu-list.h"

#include "proto/util/json.h"
#include "proto/util/range.h"
#include "proto/util/text.h"
#include "proto/wire/protocol.h"

/* Returns NULL, or the first word that is no range and no PCI address. */
static const char *read_words(const char *text, bool named[GPUS_MAX], json_t *addresses)
{
	struct range range;
	const char *word;
	size_t len;
	int r;

	while ((r = range_next(&text, GPUS_MAX, &range))) {
		if (r > 0) {
			memset(named + range.first, true, range.last - range.first + 1);
			continue;
		}
		word = text_next_word(&text, TEXT_LIST_SEPARATORS, &len);
		if (!addresses || !memchr(word, ':', len))
			return word;
		json_array_append_new(addresses, json_textn(word, len));
	}
	return NULL;
}

int gpu_list_parse(const char *name, const json_t *uses, bool addresses, json_t **out,
		   struct error *err)
{
	json_t *gpus = uses ? json_array() : NULL, *use;
	bool named[GPUS_MAX] = { 0 };
	size_t i;

	json_array_foreach(uses, i, use) {
		const char *bad =
			read_words(json_string_value(use), named, addresses ? gpus : NULL);

		if (!bad)
			continue;
		json_decref(gpus);
		return error_set(err, -EINVAL,
				 "--%s takes GPU indices, such as 0,4-7%s, not '%.*s'", name,
				 addresses ? ", or PCI addresses" : "",
				 (int)strcspn(bad, TEXT_LIST_SEPARATORS), bad);
	}
	for (i = 0; i < GPUS_MAX; i++)
		if (named[i])
			json_array_append_new(gpus, json_integer((json_int_t)i));
	*out = gpus;
	return 0;
}

int gpu_list_put_one(json_t *params, const json_t *uses, bool addresses, struct error *err)
{
	json_t *gpus = NULL;
	int r = gpu_list_parse("gpu", uses, addresses, &gpus, err);

	if (gpus && json_array_size(gpus) != 1)
		r = error_set(err, -EINVAL, "--gpu takes one GPU here");
	json_put(params, "gpu", json_incref(json_array_get(gpus, 0)));
	json_decref(gpus);
	return r;
}
