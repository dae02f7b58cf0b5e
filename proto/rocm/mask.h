/*
 * Device masks, read exactly as ROCr and HIP read them, quirks included. Both filter and
 * reorder view->gpus, and set view->why_empty if none is left.
 */
#pragma once

#include "proto/rocm/view.h"

/*
 * ROCR_VISIBLE_DEVICES counts each GPU that can be opened, even one that ROCr does not know.
 * Returns whether any is left.
 */
bool mask_apply_rocr(struct view *view);

/* HIP_VISIBLE_DEVICES, or else CUDA_VISIBLE_DEVICES, then counts the GPUs that HIP knows. */
void mask_apply_hip(struct view *view);
