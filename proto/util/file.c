#include "proto/util/file.h"

#include "proto/util/buffer.h"
#include "proto/util/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* Whatever the umask is, since the programs that read these files run as other users. */
#define NEW_FILE_MODE 0644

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

static bool is_in_proc(const char *link)
{
	int fd = open(link, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	struct statfs fs;
	bool found = fd >= 0 && fstatfs(fd, &fs) == 0 && fs.f_type == PROC_SUPER_MAGIC;

	if (fd >= 0)
		close(fd);
	return found;
}

/*
 * Sets @end to where the symbolic links at @path lead, which need not exist. Returns true if it
 * stopped at a link in /proc, because those stand for open descriptors and not for paths.
 */
static bool follow_links(const char *path, struct buffer *end)
{
	char target[PATH_MAX];
	ssize_t len;

	buffer_puts(end, path);
	for (int n = 0; n < MAXSYMLINKS; n++) {
		len = readlink(buffer_text(end), target, sizeof(target));
		if (len <= 0)
			break;
		if (is_in_proc(end->data))
			return true;
		end->len = *target == '/' ? 0 : (size_t)(basename(end->data) - end->data);
		buffer_add(end, target, (size_t)len);
	}
	return false;
}

/* Returns the descriptor of ours that a link in /proc stands for, or -1. */
static int own_descriptor(const char *link, const struct stat *file)
{
	struct stat st;
	uint64_t fd;

	if (!text_to_u64(basename(link), 10, &fd) || fd > INT_MAX || fstat((int)fd, &st) < 0)
		return -1;
	return st.st_dev == file->st_dev && st.st_ino == file->st_ino ? (int)fd : -1;
}

int file_open_stream(const char *path)
{
	struct buffer end = { 0 };
	bool descriptor;
	struct stat st;
	int fd;

	if (stat(path, &st) < 0)
		return -ENOSTR;
	descriptor = follow_links(path, &end);
	fd = descriptor ? own_descriptor(buffer_text(&end), &st) : -1;
	buffer_free(&end);
	/* A copy shares its offset with the shell, whose later writes then follow ours. */
	if (fd >= 0)
		fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	else if (descriptor || S_ISFIFO(st.st_mode) || S_ISCHR(st.st_mode))
		fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
	else
		return -ENOSTR;
	return fd < 0 ? -errno : fd;
}

/* @old is NULL for a new file. */
static int copy_permissions(int fd, const struct stat *old)
{
	struct stat st;

	if (fstat(fd, &st) < 0)
		return -errno;
	if (old && (old->st_uid != st.st_uid || old->st_gid != st.st_gid) &&
	    fchown(fd, old->st_uid, old->st_gid) < 0)
		return -errno;
	return fchmod(fd, old ? old->st_mode & ALLPERMS : NEW_FILE_MODE) < 0 ? -errno : 0;
}

/* The temporary file is hidden, since NFD and node_exporter read whatever else is in a folder. */
static int write_and_rename(const char *path, const struct stat *old, const char *bytes, size_t len)
{
	const char *name = basename(path);
	struct buffer temporary = { 0 };
	int fd, r;

	buffer_printf(&temporary, "%.*s.%.200s.XXXXXX", (int)(name - path), path, name);
	fd = mkostemp(temporary.data, O_CLOEXEC);
	r = fd < 0 ? -errno : file_write(fd, bytes, len);
	if (r == 0)
		r = copy_permissions(fd, old);
	if (r == 0 && (fsync(fd) < 0 || rename(temporary.data, path) < 0))
		r = -errno;
	if (r < 0 && fd >= 0)
		unlink(temporary.data);
	if (fd >= 0)
		close(fd);
	buffer_free(&temporary);
	return r;
}

/* The space is reserved first, so that a full disk leaves the old content whole. */
static int overwrite(const char *path, const char *bytes, size_t len)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), r = 0;

	if (fd < 0)
		return -errno;
	if (len && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)len) < 0 && errno != EOPNOTSUPP)
		r = -errno;
	if (r == 0)
		r = file_write(fd, bytes, len);
	if (r == 0 && (ftruncate(fd, (off_t)len) < 0 || fsync(fd) < 0))
		r = -errno;
	close(fd);
	return r;
}

static int replace_existing(const char *path, const struct stat *old, const char *bytes, size_t len)
{
	int r;

	if (old->st_nlink > 1 || getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
		return overwrite(path, bytes, len);
	r = write_and_rename(path, old, bytes, len);
	/* We may not give it that owner or write to its folder, or the file is a mount point. */
	if (r == -EPERM || r == -EACCES || r == -EROFS || r == -EBUSY)
		return overwrite(path, bytes, len);
	return r;
}

int file_replace(const char *path, const char *bytes, size_t len)
{
	struct buffer end = { 0 };
	struct stat old;
	bool exists = stat(path, &old) == 0;
	int r;

	/* This also refuses a loop of links, and a link that the kernel would not let us follow. */
	if (!exists && errno != ENOENT)
		return -errno;
	if (exists && !S_ISREG(old.st_mode))
		return S_ISDIR(old.st_mode) ? -EISDIR : -ENOTSUP;
	follow_links(path, &end);
	r = exists ? replace_existing(buffer_text(&end), &old, bytes, len)
		   : write_and_rename(buffer_text(&end), NULL, bytes, len);
	buffer_free(&end);
	return r;
}
