#include "proto/util/file.h"

#include "proto/util/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int file_write(int fd, const char *bytes, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t n = write(fd, bytes + done, len - done);

		if (n < 0 && errno != EINTR)
			return -errno;
		done += n < 0 ? 0 : (size_t)n;
	}
	return 0;
}

/* The temporary file is hidden, since NFD and node_exporter read whatever else is in a folder. */
static int replace(const char *path, mode_t mode, const char *bytes, size_t len)
{
	const char *name = basename(path);
	struct buffer temporary = { 0 };
	int fd, r;

	buffer_printf(&temporary, "%.*s.%s.XXXXXX", (int)(name - path), path, name);
	fd = mkostemp(temporary.data, O_CLOEXEC);
	r = fd < 0 ? -errno : file_write(fd, bytes, len);
	if (r == 0 && (fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(temporary.data, path) < 0))
		r = -errno;
	if (r < 0 && fd >= 0)
		unlink(temporary.data);
	if (fd >= 0)
		close(fd);
	buffer_free(&temporary);
	return r;
}

int file_replace(const char *path, const char *bytes, size_t len)
{
	char *real = realpath(path, NULL);
	struct stat st = { .st_mode = S_IFREG | 0644 };
	int r;

	stat(path, &st);
	/* Renaming over /dev/null, say, would destroy it. */
	if (S_ISREG(st.st_mode))
		r = replace(real ? real : path, st.st_mode & 0777, bytes, len);
	else
		r = S_ISDIR(st.st_mode) ? -EISDIR : -ENOTSUP;
	free(real);
	return r;
}
