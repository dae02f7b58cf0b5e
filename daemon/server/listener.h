/* The listening socket: systemd's, or one that we bind ourselves. */
#pragma once

#include "proto/util/error.h"
#include "proto/wire/protocol.h"

#include <sys/types.h>

struct listener {
	int fd;
	char path[SOCKET_PATH_MAX + 2];
	ino_t inode; /* of the file that we made; 0 if it is systemd's */
};

/* Listens on @path, unless systemd has passed a socket. -EINVAL means that @path is too long. */
int listener_open(struct listener *listener, const char *path, struct error *err);
void listener_close(struct listener *listener);
