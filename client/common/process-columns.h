/* Who is on the GPUs. The rows are display_rows_by_gpu() of the result's "processes". */
#pragma once

#include "client/common/columns.h"

/* For the result's "hidden", if that is more than 0. */
#define PROCESSES_HIDDEN_FORMAT "processes whose user and job are hidden from you: %lld"

enum process_column {
	PROCESS_GPU,
	PROCESS_PID,
	PROCESS_USER,
	PROCESS_MEMORY,
	PROCESS_OCCUPANCY,
	PROCESS_NAME,
	PROCESS_JOB,
	PROCESS_COLUMN_COUNT,
};

extern const struct column_spec process_columns[PROCESS_COLUMN_COUNT];
