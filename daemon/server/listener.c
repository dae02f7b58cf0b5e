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

/* A file on which nobody listens was left by a daemon that was killed. */
static int remove_stale(const struct listener *listener, struct error *err)
{
	struct stat st;
	int fd, r;

	if (lstat(listener->path, &st) < 0)
		return 0;
	if (!S_ISSOCK(st.st_mode))
		return error_set(err, -EEXIST, "%s exists and is not a socket; choose another path",
				 listener->path);
	fd = new_socket();
	r = connect(fd, (const struct sockaddr *)&listener->address, sizeof(listener->address));
	r = r < 0 ? errno : EAGAIN;
	close(fd);
	if (r == EAGAIN)
		return error_set(
			err, -EADDRINUSE,
			"another daemon is already listening on %s; stop it, or give --socket",
			listener->path);
	if (r == ECONNREFUSED)
		unlink(listener->path);
	return 0;
}

/* Every user may ask, whatever our umask; to keep some out, restrict the folder. */
static int bind_and_listen(struct listener *listener)
{
	char folder[sizeof(listener->path)];
	mode_t mask = umask(0);
	struct stat st;
	int r = 0;

	memcpy(folder, listener->path, sizeof(folder));
	mkdir(dirname(folder), 0755);
	umask(0111);
	listener->fd = new_socket();
	if (listener->fd < 0 ||
	    bind(listener->fd, (struct sockaddr *)&listener->address, sizeof(listener->address)) <
		    0 ||
	    listen(listener->fd, SOMAXCONN) < 0 || stat(listener->path, &st) < 0)
		r = -errno;
	else
		listener->inode = st.st_ino;
	umask(mask);
	return r;
}

static int adopt(struct listener *listener, const char *path, struct error *err)
{
	struct sockaddr_un *address = &listener->address;

	if (listener->fd < 0 ||
	    getsockname(listener->fd, (struct sockaddr *)address,
			&(socklen_t){ sizeof(*address) }) < 0 ||
	    address->sun_family != AF_UNIX)
		return error_set(err, -EPROTOTYPE,
				 "systemd must pass one Unix stream socket, with Accept=no");
	snprintf(listener->path, sizeof(listener->path), "%.*s", (int)sizeof(address->sun_path),
		 *address->sun_path ? address->sun_path : path);
	return 0;
}

int listener_open(struct listener *listener, const char *path, struct error *err)
{
	int r;

	*listener = (struct listener){ .fd = systemd_take_socket() };
	if (listener->fd != -ENOENT)
		return adopt(listener, path, err);
	if (socket_address(path, &listener->address) < 0)
		return error_set(err, -EINVAL, SOCKET_TOO_LONG, strlen(path), SOCKET_PATH_MAX);
	memcpy(listener->path, path, strlen(path));
	r = remove_stale(listener, err);
	if (r < 0)
		return r;
	r = bind_and_listen(listener);
	if (r < 0)
		return error_set(err, r,
				 "cannot listen on %s: %s; choose another path with --socket", path,
				 strerror(-r));
	return 0;
}

void listener_close(struct listener *listener)
{
	struct stat st;

	/* The file may be a successor's by now. */
	if (listener->inode && stat(listener->path, &st) == 0 && st.st_ino == listener->inode)
		unlink(listener->path);
	if (listener->fd >= 0)
		close(listener->fd);
}
