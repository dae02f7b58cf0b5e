/* libc's file calls, redirected into the tree and subject to its faults. */
#include "proto/util/macros.h"
#include "sim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/sysmacros.h>
#include <sys/un.h>
#include <unistd.h>

enum {
	DRM_MAJOR = 226,
	KFD_MAJOR = 235,
};

/* Defines a call that only needs its argument "path" redirected. */
#define REDIRECTED(type, name, parameters, ...)                                                    \
	type name parameters                                                                       \
	{                                                                                          \
		char buffer[PATH_MAX];                                                             \
		path = tree_redirect(path, buffer);                                                \
		return NEXT(name)(__VA_ARGS__);                                                    \
	}

typedef int entry_filter(const struct dirent *);
typedef int entry_order(const struct dirent **, const struct dirent **);

/* clang-format off */
REDIRECTED(int, chdir, (const char *path), path)
REDIRECTED(int, mkdir, (const char *path, mode_t mode), path, mode)
REDIRECTED(int, rmdir, (const char *path), path)
REDIRECTED(ssize_t, readlinkat, (int dirfd, const char *path, char *out, size_t size),
	   dirfd, path, out, size)
REDIRECTED(int, statx, (int dirfd, const char *path, int flags, unsigned mask, struct statx *out),
	   dirfd, path, flags, mask, out)
REDIRECTED(int, scandir,
	   (const char *path, struct dirent ***out, entry_filter *filter, entry_order *order),
	   path, out, filter, order)
REDIRECTED(int, glob, (const char *path, int flags, int (*failed)(const char *, int), glob_t *out),
	   path, flags, failed, out)
/* clang-format on */

/* amd-smi lists a process only if one of its descriptors reads as /dev/kfd. */
ssize_t readlink(const char *path, char *out, size_t size)
{
	char buffer[PATH_MAX], target[PATH_MAX];
	ssize_t length = NEXT(readlink)(tree_redirect(path, buffer), target, sizeof(target) - 1);
	const char *name = target;

	if (length < 0)
		return length;
	target[length] = '\0';
	if (tree_name_is_device(tree_name(target)))
		name = tree_name(target);
	size = strnlen(name, size);
	memcpy(out, name, size);
	return (ssize_t)size;
}

static bool fails_with(int error)
{
	if (error)
		errno = error;
	return error;
}

/*
 * The folder /proc/NAME is the tree's proc/NAME if there is one, or else its proc/others. Paths
 * that go deeper stay real, so that programs other than the daemon see the real processes.
 */
static const char *redirect_process(const char *path, char buffer[PATH_MAX])
{
	const char *names[] = { NULL, "others" };

	if (!*tree_root() || strncmp(path, "/proc/", 6) != 0 || strchr(path + 6, '/'))
		return path;
	names[0] = path + 6;
	array_foreach(name, names) {
		snprintf(buffer, PATH_MAX, "%s/proc/%s", tree_root(), *name);
		if (NEXT(access)(buffer, F_OK) == 0)
			return buffer;
	}
	return path;
}

static int open_in_tree(int dirfd, const char *path, int flags, va_list rest)
{
	bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
	mode_t mode = creates ? va_arg(rest, mode_t) : 0;
	char buffer[PATH_MAX];

	path = tree_redirect(path, buffer);
	if (flags & O_DIRECTORY)
		path = redirect_process(path, buffer);
	if (!(flags & O_PATH) && fails_with(fault_on_path("open", dirfd, path)))
		return -1;
	return NEXT(openat)(dirfd, path, flags, mode);
}

int openat(int dirfd, const char *path, int flags, ...)
{
	va_list rest;
	int fd;

	va_start(rest, flags);
	fd = open_in_tree(dirfd, path, flags, rest);
	va_end(rest);
	return fd;
}

int open(const char *path, int flags, ...)
{
	va_list rest;
	int fd;

	va_start(rest, flags);
	fd = open_in_tree(AT_FDCWD, path, flags, rest);
	va_end(rest);
	return fd;
}

static ssize_t read_failing_stream(void *error, char *out UNUSED, size_t size UNUSED)
{
	errno = (int)(intptr_t)error;
	return -1;
}

/* stdio reads without calling read(), and the runtime tells a failed open from a failed read. */
FILE *fopen(const char *path, const char *mode)
{
	char buffer[PATH_MAX];
	intptr_t error;

	path = tree_redirect(path, buffer);
	if (fails_with(fault_on_path("open", AT_FDCWD, path)))
		return NULL;
	error = fault_on_path("read", AT_FDCWD, path);
	if (error)
		return fopencookie((void *)error, mode,
				   (cookie_io_functions_t){ .read = read_failing_stream });
	return NEXT(fopen)(path, mode);
}

DIR *opendir(const char *path)
{
	char buffer[PATH_MAX];

	path = tree_redirect(path, buffer);
	return fails_with(fault_on_path("open", AT_FDCWD, path)) ? NULL : NEXT(opendir)(path);
}

ssize_t read(int fd, void *out, size_t size)
{
	return fails_with(fault_on_fd("read", fd)) ? -1 : NEXT(read)(fd, out, size);
}

ssize_t pread(int fd, void *out, size_t size, off_t offset)
{
	return fails_with(fault_on_fd("read", fd)) ? -1 : NEXT(pread)(fd, out, size, offset);
}

int faccessat(int dirfd, const char *path, int mode, int flags)
{
	char buffer[PATH_MAX];

	path = tree_redirect(path, buffer);
	if (mode != F_OK && fails_with(fault_on_path("open", dirfd, path)))
		return -1;
	return NEXT(faccessat)(dirfd, path, mode, flags);
}

int access(const char *path, int mode)
{
	return faccessat(AT_FDCWD, path, mode, 0);
}

int euidaccess(const char *path, int mode)
{
	return faccessat(AT_FDCWD, path, mode, AT_EACCESS);
}

int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t len)
{
	const struct sockaddr_un *asked = address.__sockaddr_un__;
	struct sockaddr_un real = { .sun_family = AF_UNIX };
	char buffer[PATH_MAX];

	if (asked->sun_family != AF_UNIX || tree_redirect(asked->sun_path, buffer) != buffer)
		return NEXT(connect)(fd, address, len);
	if (fails_with(strlen(buffer) < sizeof(real.sun_path)
			       ? fault_on_path("open", AT_FDCWD, buffer)
			       : ENAMETOOLONG))
		return -1;
	stpcpy(real.sun_path, buffer);
	address.__sockaddr_un__ = &real;
	return NEXT(connect)(fd, address, sizeof(real));
}

/* Slurm accepts only character devices. */
static void pose_as_device(const char *path, struct stat *status)
{
	const char *number = strpbrk(path, "0123456789");

	status->st_mode = S_IFCHR | (status->st_mode & ~S_IFMT);
	status->st_rdev =
		number ? makedev(DRM_MAJOR, strtoul(number, NULL, 10)) : makedev(KFD_MAJOR, 0);
}

int fstatat(int dirfd, const char *path, struct stat *out, int flags)
{
	char buffer[PATH_MAX];
	int r = NEXT(fstatat)(dirfd, tree_redirect(path, buffer), out, flags);

	if (r == 0 && S_ISREG(out->st_mode) && tree_name_is_device(path))
		pose_as_device(path, out);
	return r;
}

int stat(const char *path, struct stat *out)
{
	return fstatat(AT_FDCWD, path, out, 0);
}

int lstat(const char *path, struct stat *out)
{
	return fstatat(AT_FDCWD, path, out, AT_SYMLINK_NOFOLLOW);
}

char *realpath(const char *path, char *out)
{
	char buffer[PATH_MAX], resolved[PATH_MAX];
	const char *real = tree_redirect(path, buffer), *name = resolved;

	if (!NEXT(realpath)(real, resolved))
		return NULL;
	if (real != path && tree_name(resolved))
		name = tree_name(resolved);
	return out ? memcpy(out, name, strlen(name) + 1) : strdup(name);
}

/* The runtime rejects a /proc/cpuinfo that has more processors than this. */
int get_nprocs(void)
{
	FILE *online = fopen("/sys/devices/system/cpu/online", "re");
	char range[32] = "";
	const char *dash;

	if (online) {
		if (!fgets(range, sizeof(range), online))
			range[0] = 0;
		fclose(online);
	}
	dash = strrchr(range, '-');
	return dash ? (int)strtol(dash + 1, NULL, 10) + 1 : NEXT(get_nprocs)();
}

ALSO_AS(eaccess, euidaccess);
ALSO_AS(get_nprocs_conf, get_nprocs);

ALSO_AS(fopen64, fopen);
ALSO_AS(fstatat64, fstatat);
ALSO_AS(glob64, glob);
ALSO_AS(lstat64, lstat);
ALSO_AS(open64, open);
ALSO_AS(openat64, openat);
ALSO_AS(pread64, pread);
ALSO_AS(scandir64, scandir);
ALSO_AS(stat64, stat);

/* _FORTIFY_SOURCE's variants add at most a last argument, the size of the buffer. */
ALSO_AS(__open_2, open);
ALSO_AS(__open64_2, open);
ALSO_AS(__openat_2, openat);
ALSO_AS(__openat64_2, openat);
ALSO_AS(__pread_chk, pread);
ALSO_AS(__pread64_chk, pread);
ALSO_AS(__read_chk, read);
ALSO_AS(__readlink_chk, readlink);
ALSO_AS(__readlinkat_chk, readlinkat);
ALSO_AS(__realpath_chk, realpath);
