#include "client/cli/outline.h"

#include "client/common/paragraph.h"
#include "client/common/value.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <stdio.h>

#define VALUE_COLUMN 34
#define INDENT 2

static void add_members(struct buffer *out, const json_t *object, size_t indent,
			struct buffer *scratch);

static void add_key(struct buffer *out, size_t indent, const char *key)
{
	buffer_pad(out, indent);
	text_add_printable(out, key);
	buffer_putc(out, ':');
}

/* A list that does not fit on its line goes on below its first element. */
static void add_value(struct buffer *out, const json_t *value, struct buffer *scratch)
{
	size_t count = json_is_array(value) ? json_array_size(value) : 1, column = VALUE_COLUMN;
	size_t limit = count > 1 ? terminal_width() : 0;

	for (size_t i = 0; i < count; i++) {
		scratch->len = 0;
		value_add_plain(scratch, json_is_array(value) ? json_array_get(value, i) : value);
		if (i && column + 1 + scratch->len > limit) {
			buffer_putc(out, '\n');
			buffer_pad(out, column = VALUE_COLUMN);
		} else if (i) {
			buffer_putc(out, ' ');
			column++;
		}
		text_add_printable(out, buffer_text(scratch));
		column += scratch->len;
	}
	buffer_puts(out, count ? "\n" : "none\n");
}

static void add_member(struct buffer *out, const char *key, const json_t *value, size_t indent,
		       struct buffer *scratch)
{
	size_t used = indent + strlen(key) + 1, i;
	const json_t *item = json_array_get(value, 0);

	if (!json_is_object(item)) {
		add_key(out, indent, key);
		buffer_pad(out, used < VALUE_COLUMN ? VALUE_COLUMN - used : 1);
		add_value(out, value, scratch);
		return;
	}
	json_array_foreach(value, i, item) {
		char title[64];

		snprintf(title, sizeof(title), "%s[%zu]", key, i);
		add_key(out, indent, title);
		buffer_putc(out, '\n');
		add_members(out, item, indent + INDENT, scratch);
	}
}

static void add_members(struct buffer *out, const json_t *object, size_t indent,
			struct buffer *scratch)
{
	const char *key;
	json_t *value;

	json_object_foreach((json_t *)object, key, value)
		add_member(out, key, value, indent, scratch);
}

void outline_add(struct buffer *out, const char *title, const json_t *object)
{
	struct buffer scratch = { 0 };

	if (!object)
		return;
	add_key(out, 0, title);
	buffer_putc(out, '\n');
	add_members(out, object, INDENT, &scratch);
	buffer_free(&scratch);
}

void outline_add_list(struct buffer *out, const char *noun, const json_t *list)
{
	const json_t *item;
	size_t i;

	json_array_foreach(list, i, item) {
		char title[64];

		snprintf(title, sizeof(title), "%s %lld", noun,
			 json_get_int(item, "index", (json_int_t)i));
		outline_add(out, title, item);
	}
}
