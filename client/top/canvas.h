/* Draws text in rectangles of the screen. Nothing is ever drawn outside of its rectangle. */
#pragma once

#include "proto/util/macros.h"

#include <wchar.h>

struct area {
	int y, x, height, width;
};

enum style {
	STYLE_PLAIN,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_HEADING,
	STYLE_TITLE,
	STYLE_GOOD,
	STYLE_WARNING,
	STYLE_ERROR,
	STYLE_BUSY,
	STYLE_MEMORY,
	STYLE_TEMPERATURE,
	STYLE_POWER,
	STYLE_THROTTLE,
};

#define BAR_LEVELS 8

/* The characters that are not text, in Unicode or in ASCII. */
struct glyphs {
	const wchar_t *bars; /* from empty to a full cell, which is BAR_LEVELS */
	wchar_t horizontal, vertical;
	wchar_t top_left, top_right, bottom_left, bottom_right;
	wchar_t ellipsis;
};

/* Each of these cuts a part off @area and returns it. The part is smaller if less is left. */
struct area area_take_top(struct area *area, int height);
struct area area_take_bottom(struct area *area, int height);
struct area area_take_left(struct area *area, int width);
struct area area_take_right(struct area *area, int width);

/* Chooses colours and glyphs. Call it once the locale is set and the terminal is open. */
void canvas_init(void);
const struct glyphs *canvas_glyphs(void);

/* Starts an empty frame, and returns the whole screen. The terminal changes at canvas_end(). */
struct area canvas_begin(void);
void canvas_end(void);

/*
 * Draws any bytes as harmless text at the top left of @line, and cuts the columns that this took
 * off @line. Text that does not fit ends in an ellipsis.
 */
void canvas_text(struct area *line, enum style style, const char *text);
void canvas_printf(struct area *line, enum style style, const char *format, ...) PRINTF(3);

/* The same at the top right. */
void canvas_text_right(struct area *line, enum style style, const char *text);

/* The number of columns that canvas_text() needs for all of @text. */
int canvas_text_width(const char *text);

void canvas_fill(struct area area, enum style style, wchar_t glyph);
