#include "proto/util/systemd.h"

#include "proto/util/text.h"
#include "proto/wire/protocol.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define FIRST_PASSED_FD 3

static uint64_t number_from(const char *variable, uint64_t absent)
{
	const char *text = getenv(variable);
	uint64_t number;

	return text && text_to_u64(text, 10, &number) ? number : absent;
}

static int socket_option(int fd, int option)
{
	socklen_t len = sizeof(int);
	int value;

	return getsockopt(fd, SOL_SOCKET, option, &value, &len) < 0 ? -1 : value;
}

int systemd_take_socket(void)
{
	uint64_t count = number_from("LISTEN_FDS", 0);
	int fd = FIRST_PASSED_FD;

	if (!count || number_from("LISTEN_PID", 0) != (uint64_t)getpid())
		return -ENOENT;
	if (count > 1 || socket_option(fd, SO_TYPE) != SOCK_STREAM ||
	    socket_option(fd, SO_ACCEPTCONN) != 1)
		return -EPROTOTYPE;
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
	return fd;
}

void systemd_notify(const char *format, ...)
{
	/* Kept open, so that the watchdog is fed even when descriptors run out. */
	static int fd = -1;
	const char *path = getenv("NOTIFY_SOCKET");
	struct sockaddr_un address;
	char state[1024];
	va_list args;

	if (!path || socket_address(path, &address) < 0)
		return;
	if (fd < 0)
		fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (*path == '@')
		address.sun_path[0] = '\0';
	va_start(args, format);
	vsnprintf(state, sizeof(state), format, args);
	va_end(args);
	sendto(fd, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
	       (socklen_t)(offsetof(struct sockaddr_un, sun_path) + strlen(path)));
}

uint64_t systemd_watchdog_interval_ms(void)
{
	uint64_t timeout_us = number_from("WATCHDOG_USEC", 0), pid = (uint64_t)getpid();

	if (!timeout_us || number_from("WATCHDOG_PID", pid) != pid)
		return 0;
	return timeout_us / 2000 + 1;
}
