/* HIP sets up each bundle for all GPUs at once, so that one GPU can spoil it for the others. */
#pragma once

#include "client/codeobj/program/program.h"
#include "proto/rocm/view.h"

/* Gives @result, which view_judge() has filled in, a "note" if that could happen. */
void mixed_gpus_add_note(const struct program *program, const struct view *view, json_t *result);
