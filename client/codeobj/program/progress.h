/* A line on a terminal that says how far a long check has come. */
#pragma once

#include <stdint.h>

struct progress;

/* Shows nothing for the first second, and nothing at all unless standard error is a terminal. */
struct progress *progress_start(void);

/* Erases the line, and frees @progress. */
void progress_stop(struct progress *progress);

/* Counts files that were looked at, and bytes of those that were read. For any thread, and NULL. */
void progress_add(struct progress *progress, uint64_t files, uint64_t bytes);
