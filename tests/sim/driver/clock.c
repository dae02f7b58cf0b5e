/* A time of day that a test can move. $KFDSIM_CLOCK names a link to its lead in seconds. */
#include "sim.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
	const char *link = clock == CLOCK_REALTIME ? getenv("KFDSIM_CLOCK") : NULL;
	int r = NEXT(clock_gettime)(clock, now);
	char seconds[24] = "";

	if (r == 0 && link && NEXT(readlink)(link, seconds, sizeof(seconds) - 1) > 0)
		now->tv_sec += strtol(seconds, NULL, 10);
	return r;
}
