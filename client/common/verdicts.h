/* Verdicts on GPUs as people read them, for `match` and `check`. */
#pragma once

#include "client/common/cli.h"

/* The exit code for a result's "verdict". */
int verdicts_judge(const json_t *result);

/*
 * Prints the result's "gpus", each with index, gpu_target_id, verdict, reason and perhaps
 * target_id, score, causes, cure and notes, folding those that are alike. Then prints the runtime
 * that was assumed, and the result's note.
 */
void verdicts_print(struct cli *cli, const json_t *result);
