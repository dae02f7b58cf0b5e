#pragma once

#include <stddef.h>

/* Reading a file gains little from more, and each thread may hold a zstd window. */
#define THREADS_MAX 8

/*
 * Calls @work for each index below @count, and returns when all are done. Calls start in order,
 * on this thread and on one more for each core that is idle. @work may itself call this.
 */
void parallel_for(size_t count, void (*work)(size_t index, void *data), void *data);
