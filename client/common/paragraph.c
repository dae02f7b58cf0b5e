#include "client/common/paragraph.h"

#include "proto/util/text.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define WIDTH_DEFAULT 80

size_t terminal_width(void)
{
	const char *columns = getenv("COLUMNS");
	struct winsize size;
	uint64_t width;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col)
		return size.ws_col;
	return columns && text_to_u64(columns, 10, &width) && width ? width : WIDTH_DEFAULT;
}

void paragraph_add(struct buffer *out, const char *lead, const char *text, size_t indent)
{
	struct buffer shown = { 0 };
	size_t limit = terminal_width(), column = strlen(lead), len;
	const char *cursor, *word;

	text_add_printable(&shown, text);
	cursor = buffer_text(&shown);
	buffer_puts(out, lead);
	for (bool first = true; (word = text_next_word(&cursor, " ", &len)); first = false) {
		size_t width = text_width(word, len);

		if (!first && column + 1 + width > limit) {
			buffer_putc(out, '\n');
			buffer_pad(out, indent);
			column = indent;
		} else if (!first) {
			buffer_putc(out, ' ');
			column++;
		}
		buffer_add(out, word, len);
		column += width;
	}
	buffer_putc(out, '\n');
	buffer_free(&shown);
}
