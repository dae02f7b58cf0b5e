#include "client/common/hostlist.h"

#include "proto/util/alloc.h"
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

static void write_ranges(const char *const *names, size_t count, struct buffer *out)
{
	for (size_t first = 0, last = 0; first < count; first = ++last) {
		struct parts from = split(names[first]), to;

		while (last + 1 < count && follows(names[last], names[last + 1]))
			last++;
		to = split(names[last]);
		buffer_printf(out, "%c%.*s", first ? ',' : '[', from.width, from.digits);
		if (last > first)
			buffer_printf(out, "-%.*s", to.width, to.digits);
	}
	buffer_putc(out, ']');
}

void hostlist_write(const char *const *names, size_t count, struct buffer *out)
{
	struct buffer list = { 0 };

	for (size_t first = 0, end = 1; first < count; first = end++) {
		struct parts parts = split(names[first]);

		while (end < count && same_pattern(names[first], names[end]))
			end++;
		buffer_separate(&list, ",");
		if (end - first == 1) {
			buffer_puts(&list, names[first]);
			continue;
		}
		buffer_add(&list, names[first], (size_t)parts.prefix_len);
		write_ranges(names + first, end - first, &list);
		buffer_puts(&list, parts.suffix);
	}
	text_add_printable(out, buffer_text(&list));
	buffer_free(&list);
}

void hostlist_add(struct buffer *out, const json_t *names)
{
	const char **texts = xcalloc(json_array_size(names), sizeof(*texts));

	for (size_t i = 0; i < json_array_size(names); i++)
		texts[i] = json_string_value(json_array_get(names, i));
	hostlist_write(texts, json_array_size(names), out);
	free(texts);
}
