/* Every part of a program, with its verdict for each kind of GPU on any host. */
#pragma once

#include "client/codeobj/check/part-verdict.h"

struct part_report;

struct part_report *part_report_new(const struct program *program);

/* Adds a verdict on the part at @position, unless another host has given the same. */
void part_report_add(struct part_report *report, size_t position,
		     const struct gpu_question *question, const struct part_verdict *verdict);

/* Returns the array of the parts, and frees @report. */
json_t *part_report_finish(struct part_report *report);

/* Adds such an array as text. */
void part_report_print(const json_t *parts, struct buffer *out);
