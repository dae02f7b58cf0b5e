#include "client/cli/export/names.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* Adds @text's words. One of @kept stays between two words, and any other run becomes "_". */
static char *add_words(const char *text, const char *kept, char *out)
{
	size_t len = strlen(out);
	char gap = 0;

	for (; *text && len + (gap != 0) < NAME_LENGTH_MAX; text++) {
		if (!isalnum((unsigned char)*text)) {
			gap = (char)(!gap && strchr(kept, *text) ? *text : '_');
			continue;
		}
		if (gap && len)
			out[len++] = gap;
		out[len++] = *text;
		gap = 0;
	}
	out[len] = '\0';
	return out;
}

char *name_for_kubernetes(const char *text, char out[NAME_LENGTH_MAX + 1])
{
	*out = '\0';
	return add_words(text, "-.", out);
}

char *name_for_slurm(const char *text, char out[NAME_LENGTH_MAX + 1])
{
	*out = '\0';
	if (isdigit((unsigned char)*add_words(text, "", out))) {
		memcpy(out, "gpu", sizeof("gpu"));
		add_words(text, "", out);
	}
	for (char *c = out; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return out;
}
