#include "client/common/hostlist.h"

#include "proto/util/text.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#define DIGITS_MAX 18

/* A name split at its last run of digits. */
struct parts {
	const char *digits, *suffix;
	int prefix_len, width;
};

static struct parts split(const char *name)
{
	const char *end = name + strlen(name), *start;

	while (end > name && !isdigit((unsigned char)end[-1]))
		end--;
	for (start = end;
	     start > name && end - start < DIGITS_MAX && isdigit((unsigned char)start[-1]);)
		start--;
	return (struct parts){ start, end, (int)(start - name), (int)(end - start) };
}

static bool same_pattern(const char *a, const char *b)
{
	struct parts x = split(a), y = split(b);

	return x.width && y.width && x.prefix_len == y.prefix_len &&
	       !strncmp(a, b, (size_t)x.prefix_len) && !strcmp(x.suffix, y.suffix);
}

static bool follows(const char *a, const char *b)
{
	struct parts x = split(a), y = split(b);
	char next[DIGITS_MAX + 3];

	return snprintf(next, sizeof(next), "%0*llu", x.width, strtoull(x.digits, NULL, 10) + 1) ==
		       y.width &&
	       !strncmp(next, y.digits, (size_t)y.width);
}

static const char *name_at(const json_t *names, size_t position)
{
	return json_string_value(json_array_get(names, position));
}

/* Adds the numbers of the names from @first to just before @end. */
static void add_ranges(struct buffer *out, const json_t *names, size_t first, size_t end)
{
	char separator = '[';

	for (size_t last = first; first < end; first = ++last, separator = ',') {
		struct parts from = split(name_at(names, first)), to;

		while (last + 1 < end && follows(name_at(names, last), name_at(names, last + 1)))
			last++;
		to = split(name_at(names, last));
		buffer_printf(out, "%c%.*s", separator, from.width, from.digits);
		if (last > first)
			buffer_printf(out, "-%.*s", to.width, to.digits);
	}
	buffer_putc(out, ']');
}

void hostlist_add(struct buffer *out, const json_t *names, enum hostlist_style style)
{
	size_t count = json_array_size(names);
	struct buffer list = { 0 };

	for (size_t first = 0, end = 1; first < count; first = end++) {
		const char *name = name_at(names, first);
		struct parts parts = split(name);
		bool folds = style == HOSTLIST_FOLD_ALL || !*parts.suffix;

		while (folds && end < count && same_pattern(name, name_at(names, end)))
			end++;
		buffer_separate(&list, ",");
		if (end - first == 1) {
			buffer_puts(&list, name);
			continue;
		}
		buffer_add(&list, name, (size_t)parts.prefix_len);
		add_ranges(&list, names, first, end);
		buffer_puts(&list, parts.suffix);
	}
	text_add_printable(out, buffer_text(&list));
	buffer_free(&list);
}
