/* HIP sets up each bundle for all GPUs at once, so that one GPU can spoil it for the others. */
#pragma once

#include "client/codeobj/check/part-verdict.h"

/* Turns the yes of a part into an unknown if HIP may deny this GPU its code because of another. */
void mixed_gpus_doubt(const struct gpu_question *question, struct part_verdict *verdict);

/* Gives @result, which view_judge() has filled in, a "note" if only some GPUs have a yes. */
void mixed_gpus_add_note(const struct program *program, const struct view *view, json_t *result);
