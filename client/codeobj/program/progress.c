/* The line is drawn by a thread of its own, since a single file can take many seconds. */
#include "client/codeobj/program/progress.h"

#include "proto/util/alloc.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

struct progress {
	pthread_t thread;
	sem_t stopped;
	_Atomic uint64_t files, bytes;
};

/* Returns false if the work ends first. */
static bool wait_a_second(struct progress *progress)
{
	struct timespec deadline;

	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec++;
	return sem_clockwait(&progress->stopped, CLOCK_MONOTONIC, &deadline) < 0;
}

static void *draw(void *data)
{
	struct progress *progress = data;
	unsigned int seconds = 0;

	while (wait_a_second(progress))
		fprintf(stderr, ERASE_LINE "Checking: %" PRIu64 " files, %" PRIu64 " MB, %u s",
			atomic_load(&progress->files), atomic_load(&progress->bytes) / 1000000,
			++seconds);
	if (seconds)
		fputs(ERASE_LINE, stderr);
	return NULL;
}

struct progress *progress_start(void)
{
	struct progress *progress;

	if (!isatty(STDERR_FILENO))
		return NULL;
	progress = xcalloc(1, sizeof(*progress));
	sem_init(&progress->stopped, 0, 0);
	if (pthread_create(&progress->thread, NULL, draw, progress) == 0)
		return progress;
	free(progress);
	return NULL;
}

void progress_stop(struct progress *progress)
{
	if (!progress)
		return;
	sem_post(&progress->stopped);
	pthread_join(progress->thread, NULL);
	sem_destroy(&progress->stopped);
	free(progress);
}

void progress_add(struct progress *progress, uint64_t files, uint64_t bytes)
{
	if (!progress)
		return;
	progress->files += files;
	progress->bytes += bytes;
}
