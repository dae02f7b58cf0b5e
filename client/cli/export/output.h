/* Where an export goes: a file that is replaced each time, or a stream that is added to. */
#pragma once

#include "proto/util/buffer.h"

#include <stdbool.h>

struct output;

/* @path is that of --output; NULL and "-" are standard output. Logs and returns NULL on failure. */
struct output *output_open(const char *path);
void output_close(struct output *output);

bool output_is_file(const struct output *output);

/* Whether it is a file, and has @line among its lines now. */
bool output_has_line(const struct output *output, const char *line);

/* Writes @text, unless that is what was written last. Logs a failure, and returns an exit code. */
int output_write(struct output *output, const char *text);
