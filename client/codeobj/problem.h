/* The words for a binary that cannot be read. */
#pragma once

#include "client/codeobj/reader/binary.h"

/* What kept a file from being read in full, given the reader's last @code, or NULL. Ask once. */
const char *problem_text(struct binary *binary, int code);
