#include "client/common/first-line.h"

#include <stdio.h>

bool first_line_read(const char *path, struct buffer *line)
{
	FILE *file = fopen(path, "re");
	int c;

	line->len = 0;
	if (!file)
		return false;
	while ((c = getc(file)) != EOF && c != '\n')
		buffer_putc(line, (char)c);
	if (ferror(file))
		line->len = 0;
	fclose(file);
	return c == '\n' || line->len;
}
