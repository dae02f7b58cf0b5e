/* The one-line files in which the kernel shows this host's settings. */
#pragma once

#include "proto/util/buffer.h"

#include <stdbool.h>

/* Makes @line the first line of the file at @path, without its end. If that fails, it is empty. */
bool first_line_read(const char *path, struct buffer *line);
