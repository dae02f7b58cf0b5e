#include "proto/util/standard-fds.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

void standard_fds_reserve(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) >= 0)
			continue;
		/*
		 * open() takes the lowest free number. The outputs get a folder, because /dev/null
		 * would swallow a result when it is opened anew by the name /dev/stdout.
		 */
		if ((fd == STDIN_FILENO ? open("/dev/null", O_WRONLY) : open("/", O_PATH)) != fd)
			abort();
	}
}
