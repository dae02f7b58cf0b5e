#define NCURSES_WIDECHAR 1

#include "client/top/canvas.h"

#include "proto/util/text.h"

#include <curses.h>
#include <langinfo.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

/* Longer text is cut short, as it would be by the edge of any real screen. */
#define TEXT_MAX 1024
#define DEFAULT_COLOR (-1)

/* A style's number is also that of its colour pair. Each must read well without its colour. */
static const struct {
	attr_t attributes;
	short color;
} styles[] = {
	[STYLE_PLAIN] = { A_NORMAL, DEFAULT_COLOR },
	[STYLE_FAINT] = { A_DIM, DEFAULT_COLOR },
	[STYLE_STRONG] = { A_BOLD, DEFAULT_COLOR },
	[STYLE_HEADING] = { A_REVERSE, COLOR_CYAN },
	[STYLE_TITLE] = { A_REVERSE | A_BOLD, DEFAULT_COLOR },
	[STYLE_GOOD] = { A_BOLD, COLOR_GREEN },
	[STYLE_WARNING] = { A_BOLD, COLOR_YELLOW },
	[STYLE_ERROR] = { A_BOLD, COLOR_RED },
	[STYLE_BUSY] = { A_NORMAL, COLOR_GREEN },
	[STYLE_MEMORY] = { A_NORMAL, COLOR_BLUE },
	[STYLE_TEMPERATURE] = { A_NORMAL, COLOR_YELLOW },
	[STYLE_POWER] = { A_NORMAL, COLOR_MAGENTA },
	[STYLE_THROTTLE] = { A_NORMAL, COLOR_CYAN },
};

static const struct glyphs unicode = { L" ▁▂▃▄▅▆▇█", L'─', L'│', L'┌', L'┐', L'└', L'┘', L'…' };
static const struct glyphs ascii = { L" _.,-=+*#", '-', '|', '+', '+', '+', '+', '~' };

static const struct glyphs *glyphs = &ascii;
static bool colored;

struct area area_take_top(struct area *area, int height)
{
	struct area part = *area;

	part.height = MIN(MAX(height, 0), area->height);
	area->y += part.height;
	area->height -= part.height;
	return part;
}

struct area area_take_left(struct area *area, int width)
{
	struct area part = *area;

	part.width = MIN(MAX(width, 0), area->width);
	area->x += part.width;
	area->width -= part.width;
	return part;
}

struct area area_take_bottom(struct area *area, int height)
{
	struct area part = *area;

	*area = area_take_top(&part, part.height - height);
	return part;
}

struct area area_take_right(struct area *area, int width)
{
	struct area part = *area;

	*area = area_take_left(&part, part.width - width);
	return part;
}

void canvas_init(void)
{
	const char *no_color = getenv("NO_COLOR");

	glyphs = strcmp(nl_langinfo(CODESET), "UTF-8") ? &ascii : &unicode;
	colored = !(no_color && *no_color) && has_colors() && start_color() == OK &&
		  use_default_colors() == OK;
	for (size_t i = 1; colored && i < ARRAY_SIZE(styles); i++)
		init_pair((short)i, styles[i].color, DEFAULT_COLOR);
}

const struct glyphs *canvas_glyphs(void)
{
	return glyphs;
}

struct area canvas_begin(void)
{
	erase();
	return (struct area){ 0, 0, LINES, COLS };
}

void canvas_end(void)
{
	refresh();
}

static void set_style(enum style style)
{
	attrset(styles[style].attributes | COLOR_PAIR(colored ? style : 0));
}

/*
 * Reads a character of valid UTF-8, and moves *cursor past it. It becomes a question mark unless
 * the terminal is sure to show it, in columns of its own.
 */
static wchar_t next_character(const char **cursor)
{
	const char *start = (*cursor)++;
	wchar_t character;

	if (!(*start & 0x80))
		return (wchar_t)*start;
	while ((**cursor & 0xc0) == 0x80)
		(*cursor)++;
	if (glyphs != &unicode || mbtowc(&character, start, (size_t)(*cursor - start)) < 0)
		return '?';
	return wcwidth(character) > 0 ? character : '?';
}

/* Fills @shown with what stands for @text in @room columns, and returns the columns it takes. */
static int fit_text(const char *text, int room, wchar_t shown[TEXT_MAX + 1])
{
	struct buffer printable = { 0 };
	int count = 0, width = 0;
	const char *cursor;

	room = MIN(room, TEXT_MAX);
	text_add_printable(&printable, text);
	for (cursor = buffer_text(&printable); *cursor && width < room;) {
		wchar_t character = next_character(&cursor);

		/* If more text follows, the last column is kept for the ellipsis. */
		if (width + wcwidth(character) + (*cursor != '\0') > room) {
			character = glyphs->ellipsis;
			cursor = "";
		}
		shown[count++] = character;
		width += wcwidth(character);
	}
	shown[count] = '\0';
	buffer_free(&printable);
	return width;
}

int canvas_text_width(const char *text)
{
	wchar_t shown[TEXT_MAX + 1];

	return fit_text(text, TEXT_MAX, shown);
}

void canvas_text(struct area *line, enum style style, const char *text)
{
	wchar_t shown[TEXT_MAX + 1];
	struct area place = area_take_left(line, fit_text(text, line->width, shown));

	if (!place.height || !place.width)
		return;
	set_style(style);
	mvaddwstr(place.y, place.x, shown);
}

void canvas_printf(struct area *line, enum style style, const char *format, ...)
{
	char text[TEXT_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	canvas_text(line, style, text);
}

void canvas_text_right(struct area *line, enum style style, const char *text)
{
	struct area place = area_take_right(line, canvas_text_width(text));

	canvas_text(&place, style, text);
}

void canvas_fill(struct area area, enum style style, wchar_t glyph)
{
	cchar_t cell;

	set_style(style);
	setcchar(&cell, (wchar_t[]){ glyph, '\0' }, A_NORMAL, 0, NULL);
	for (int row = 0; area.width && row < area.height; row++)
		mvhline_set(area.y + row, area.x, &cell, area.width);
}
