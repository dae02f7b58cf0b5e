/* Sentences folded to the width of the terminal. */
#pragma once

#include "proto/util/buffer.h"

/* The width of the terminal on standard output; or else $COLUMNS, or else 80. */
size_t terminal_width(void);

/* Adds @lead, then @text made printable and folded, with @indent spaces before its later lines. */
void paragraph_add(struct buffer *out, const char *lead, const char *text, size_t indent);
