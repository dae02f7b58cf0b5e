#include "client/codeobj/program/symbol-version.h"

static void add_name(json_t *positions, const char *name, json_int_t position)
{
	if (name)
		json_object_set_new_nocheck(positions, name, json_integer(position));
}

/*
 * The loader only warns of a library without any versions. One that was merely offered is a guess,
 * and need not be the one that is loaded.
 */
static json_t *index_versioned(const struct buffer *list)
{
	const struct loaded *first = (const struct loaded *)list->data;
	json_t *positions = json_object();

	records_foreach(struct loaded, library, *list) {
		if (!library->file || !library->file->dynamic.versions || library->offered)
			continue;
		add_name(positions, library->name, library - first);
		add_name(positions, library->file->dynamic.soname, library - first);
	}
	return positions;
}

static bool find_for(const struct loaded *asker, const struct loaded *list, const json_t *positions,
		     struct version_gap *out)
{
	const json_t *position = NULL;
	bool is_version = false;

	strings_foreach(text, asker->file->dynamic.needed_versions) {
		if (!is_version) {
			position = json_object_get(positions, text);
		} else if (position) {
			*out = (struct version_gap){ asker, &list[json_integer_value(position)],
						     text };
			if (!json_object_get(out->library->file->dynamic.versions, text))
				return true;
		}
		is_version = !is_version;
	}
	return false;
}

bool version_gap_find(const struct buffer *list, struct version_gap *out)
{
	json_t *positions = index_versioned(list);
	bool found = false;

	records_foreach(struct loaded, asker, *list)
		if (!found && asker->file && !asker->offered)
			found = find_for(asker, (const struct loaded *)list->data, positions, out);
	json_decref(positions);
	return found;
}
