/* A host's verdict, from those of its GPUs. */
#pragma once

#include "client/codeobj/judge/judge.h"

/* Writes the members of a host's entry, but for its hostnames. */
void judge_host(struct code_file *file, const struct view *view, struct buffer *out);
