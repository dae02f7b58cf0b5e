/* What the user of a program can do about the parts that fail. */
#pragma once

#include "client/codeobj/check/part-verdict.h"

/*
 * Adds a clause for each cure. @deciding is a buffer of the struct
 * part_verdict of all parts that count, also those that get a yes, which a cure must not break.
 */
void advice_add(const struct gpu_question *question, const struct buffer *deciding,
		struct buffer *out);
