#include "daemon/server/listener.h"

#include "proto/util/systemd.h"

#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static int new_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

/* Returns 0 if some program listens on @address, or else a negative errno. */
static int try_connect(const struct sockaddr_un *address)
{
	int fd = new_socket();
	int r = connect(fd, (const struct sockaddr *)address, sizeof(*address)) < 0 ? -errno : 0;

	close(fd);
	return r == -EAGAIN ? 0 : r; /* its backlog is full */
}

/* A socket file on which nobody listens was left by a daemon that was killed. */
static int remove_stale(const struct sockaddr_un *address, struct error *err)
{
	const char *path = address->sun_path;
	struct stat st;
	int r;

	if (lstat(path, &st) < 0)
		return 0;
	if (!S_ISSOCK(st.st_mode))
		return error_set(err, -EEXIST, "%s exists and is not a socket; choose another path",
				 path);
	r = try_connect(address);
	if (r == 0)
		return error_set(
			err, -EADDRINUSE,
			"another daemon is already listening on %s; stop it, or give --socket",
			path);
	if (r == -ECONNREFUSED)
		unlink(path);
	return 0;
}

/* Every user may connect, whatever our umask is. To keep some out, restrict the folder. */
static int bind_for_everyone(int fd, const struct sockaddr_un *address)
{
	struct sockaddr_un copy = *address; /* for dirname() to change */
	mode_t mask = umask(0);
	int r;

	mkdir(dirname(copy.sun_path), 0755);
	umask(0111);
	r = bind(fd, (const struct sockaddr *)address, sizeof(*address));
	umask(mask);
	return r;
}

static int listen_on(struct listener *listener, const struct sockaddr_un *address)
{
	struct stat st;

	listener->fd = new_socket();
	if (listener->fd < 0 || bind_for_everyone(listener->fd, address) < 0 ||
	    listen(listener->fd, SOMAXCONN) < 0 || stat(address->sun_path, &st) < 0)
		return -errno;
	listener->inode = st.st_ino;
	return 0;
}

/* An abstract socket has no path of its own, so @path stands in for it. */
static int use_passed_socket(struct listener *listener, const char *path, struct error *err)
{
	struct sockaddr_un address = { 0 };
	socklen_t len = sizeof(address);

	if (listener->fd < 0 || getsockname(listener->fd, (struct sockaddr *)&address, &len) < 0 ||
	    address.sun_family != AF_UNIX)
		return error_set(err, -EPROTOTYPE,
				 "systemd must pass one Unix stream socket, with Accept=no");
	snprintf(listener->path, sizeof(listener->path), "%.*s", (int)sizeof(address.sun_path),
		 *address.sun_path ? address.sun_path : path);
	return 0;
}

int listener_open(struct listener *listener, const char *path, struct error *err)
{
	struct sockaddr_un address;
	int r;

	*listener = (struct listener){ .fd = systemd_take_socket() };
	if (listener->fd != -ENOENT)
		return use_passed_socket(listener, path, err);
	if (socket_address(path, &address) < 0)
		return error_set(err, -EINVAL, SOCKET_TOO_LONG, strlen(path), SOCKET_PATH_MAX);
	memcpy(listener->path, path, strlen(path));
	r = remove_stale(&address, err);
	if (r < 0)
		return r;
	r = listen_on(listener, &address);
	if (r < 0)
		return error_set(err, r,
				 "cannot listen on %s: %s; choose another path with --socket", path,
				 strerror(-r));
	return 0;
}

void listener_close(struct listener *listener)
{
	struct stat st;

	/* Another daemon may have replaced the file by now. */
	if (listener->inode && stat(listener->path, &st) == 0 && st.st_ino == listener->inode)
		unlink(listener->path);
	if (listener->fd >= 0)
		close(listener->fd);
}
