#include "proto/model/compare-ignored.h"

#include "proto/model/field.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <stdlib.h>

static int check_name(const char *name, struct error *err)
{
	struct field_path path;

	/* These traits are worked out from the fields, and the driver names the firmware. */
	if (text_has_word("physical_gpus models partitions", " ", name) ||
	    text_after(name, "firmware."))
		return 0;
	return field_resolve(inventory_fields, gpu_fields, name, strlen(name), &path, err);
}

int ignored_parse(const char *list, json_t *names, struct error *err)
{
	const char *word;
	size_t len;
	int r = 0;

	while (r == 0 && (word = text_next_word(&list, TEXT_LIST_SEPARATORS, &len))) {
		char *name = xstrndup(word, len);

		for (char *c = name; *c; c++)
			*c = (char)tolower((unsigned char)*c);
		r = check_name(name, err);
		if (r == 0)
			json_array_append_new(names, json_text(name));
		free(name);
	}
	return r;
}

/* Two fields are firmware under other names, and one counts links. */
static const char *field_behind(const char *trait)
{
	if (!strcmp(trait, "ucode_version") || !strcmp(trait, "sdma_ucode_version"))
		return "firmware";
	return strcmp(trait, "xgmi_peers") ? trait : "links";
}

bool ignored_has(const json_t *names, const char *trait)
{
	const json_t *name;
	size_t i;

	json_array_foreach(names, i, name) {
		const char *rest = text_after(trait, json_string_value(name));

		if (rest && (!*rest || *rest == '.'))
			return true;
	}
	return json_has_text(names, field_behind(trait));
}
