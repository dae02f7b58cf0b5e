/* The verdict on the GPU code that lies in a folder beside its library. */
#pragma once

#include "client/codeobj/check/part-verdict.h"

/* out->part is a PART_KERNEL_FOLDER, and the rest of @out is zero. */
void judge_kernel_folder(const struct gpu_question *question, struct part_verdict *out);
