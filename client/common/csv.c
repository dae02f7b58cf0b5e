#include "client/common/csv.h"

#include "client/common/cli.h"
#include "client/common/value.h"
#include "proto/util/text.h"

/* A spreadsheet would run a cell that starts like a formula, unless an apostrophe comes first. */
static bool looks_like_formula(const char *text)
{
	return *text && strchr("=+-@", *text) && text[1 + strspn(text + 1, "0123456789.")];
}

static void add_text(struct buffer *out, const char *text)
{
	if (looks_like_formula(text))
		buffer_putc(out, '\'');
	text_add_printable(out, text);
}

static void add_quoted(struct buffer *out, const char *text)
{
	struct buffer cell = { 0 };

	add_text(&cell, text);
	buffer_putc(out, '"');
	for (size_t i = 0; i < cell.len; i++) {
		if (cell.data[i] == '"')
			buffer_putc(out, '"');
		buffer_putc(out, cell.data[i]);
	}
	buffer_putc(out, '"');
	buffer_free(&cell);
}

void csv_add(struct buffer *out, const char *text)
{
	if (text && strpbrk(text, ",;\""))
		add_quoted(out, text);
	else if (text)
		add_text(out, text);
	buffer_putc(out, ',');
}

void csv_add_uint(struct buffer *out, uint64_t value)
{
	buffer_add_uint(out, value);
	buffer_putc(out, ',');
}

void csv_end_row(struct buffer *out)
{
	/* The newline takes the place of the last cell's comma. */
	out->data[out->len - 1] = '\n';
}

void csv_add_headings(struct buffer *out, const char *keys)
{
	if (cli_wants_headings())
		buffer_printf(out, "%s\n", keys);
}

void csv_add_object(struct buffer *out, const json_t *object, const char *keys,
		    const json_t *constants)
{
	struct buffer cell = { 0 };
	const char *key;
	size_t len;

	while ((key = text_next_word(&keys, ",", &len))) {
		cell.len = 0;
		value_add_at(&cell, json_object_getn(constants, key, len) ? constants : object, key,
			     len);
		csv_add(out, buffer_text(&cell));
	}
	csv_end_row(out);
	buffer_free(&cell);
}

void csv_add_objects(struct buffer *out, const json_t *objects, const char *keys,
		     const json_t *constants)
{
	const json_t *object;
	size_t i;

	json_array_foreach(objects, i, object)
		csv_add_object(out, object, keys, constants);
}
