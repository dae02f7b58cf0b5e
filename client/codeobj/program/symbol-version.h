/* The loader refuses to start a program whose libraries lack a symbol version that it needs. */
#pragma once

#include "client/codeobj/program/loader.h"

struct version_gap {
	const struct loaded *asker, *library;
	const char *version;
};

/* Finds the first in a @list from loader_load(). Returns false if there is none. */
bool version_gap_find(const struct buffer *list, struct version_gap *out);
