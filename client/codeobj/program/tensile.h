/*
 * The files in which rocBLAS and its relatives keep their matrix kernels. Each processor has an
 * index, which names further pieces. A piece is a table of kernels and their code.
 */
#pragma once

#include "proto/util/buffer.h"

#include <stdbool.h>

/* Whether the file of this name is one of Tensile's. */
bool tensile_is_file(const char *name);

/* Whether it is an index, and one in a form that tensile_read_index() understands. */
bool tensile_is_index(const char *name);
bool tensile_is_readable_index(const char *name);

/* Whether it holds GPU code. */
bool tensile_is_code(const char *name);

/* Adds each piece's name, without a suffix and with a NUL. False if the index is damaged. */
bool tensile_read_index(const char *name, const char *bytes, size_t len, struct buffer *pieces);
