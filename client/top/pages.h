/* The pages, how each shares out the terminal among the panels, and the keys. */
#pragma once

#include "client/top/model.h"

struct pages;

/* @title is as for header_draw(). Both arguments must outlast the result. */
struct pages *pages_new(const struct model *model, const char *title);
void pages_free(struct pages *pages); /* accepts NULL */

void pages_draw(struct pages *pages);

/* Acts on a key of terminal_read_key(). Returns false if it is the one to quit. */
bool pages_press(struct pages *pages, int key);
