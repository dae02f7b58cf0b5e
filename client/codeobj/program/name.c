#include "client/codeobj/program/name.h"

#include "proto/util/text.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>

/* Returns where the first processor in @text starts, and its length, or NULL. */
static const char *find_processor(const char *text, size_t *len)
{
	for (; (text = strstr(text, "gfx")); text++) {
		*len = strlen("gfx") + strspn(text + strlen("gfx"), "0123456789abcdefx");
		if (text[3] >= '0' && text[3] <= '9' && *len < PROCESSOR_NAME_MAX)
			return text;
	}
	return NULL;
}

/* Skips what can follow a processor in a target, such as "-3-generic" or ":xnack+". */
static const char *skip_suffixes(const char *text)
{
	static const char *const suffixes[] = {
		"generic",   "1-generic", "3-generic", "4-generic", "5-generic",
		"7-generic", "xnack+",	  "xnack-",    "sramecc+",  "sramecc-",
	};

	if (*text && strchr("-_:", *text))
		array_foreach(suffix, suffixes)
			if (text_after(text + 1, *suffix))
				return skip_suffixes(text_after(text + 1, *suffix));
	return text;
}

bool name_processor(const char *name, char processor[PROCESSOR_NAME_MAX])
{
	size_t len;
	const char *found = find_processor(name, &len);

	if (found)
		*(char *)mempcpy(processor, found, len) = '\0';
	return found != NULL;
}

bool name_is_for(const char *name, const char *processor)
{
	char named[PROCESSOR_NAME_MAX];

	return name_processor(name, named) && !strcmp(named, processor);
}

const char *name_without_targets(const char *path, struct buffer *out)
{
	const char *found;
	size_t len;

	for (; (found = find_processor(path, &len)); path = skip_suffixes(found + len)) {
		buffer_add(out, path, (size_t)(found - path));
		buffer_putc(out, '*');
	}
	buffer_puts(out, path);
	return buffer_text(out);
}

bool name_matches(const char *name, const char *patterns)
{
	char pattern[NAME_MAX];
	const char *word;
	size_t len;

	while (patterns && (word = text_next_word(&patterns, " ", &len))) {
		snprintf(pattern, sizeof(pattern), "%.*s", (int)len, word);
		if (fnmatch(pattern, name, 0) == 0)
			return true;
	}
	return false;
}

bool name_set_add(json_t *set, const char *name)
{
	return name && !json_object_get(set, name) &&
	       json_object_set_new_nocheck(set, name, json_true()) == 0;
}
