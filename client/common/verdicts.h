/* Verdicts on GPUs as people read them, for `match` and `check`. */
#pragma once

#include "client/common/cli.h"

/* The exit code for a result's "verdict". */
int verdicts_judge(const json_t *result);

/*
 * Prints the result's "gpus", each with index, gpu_target_id, verdict, reason and perhaps
 * target_id and score, folding those that are alike; then the runtime that was assumed.
 */
void verdicts_print(struct cli *cli, const json_t *result);
