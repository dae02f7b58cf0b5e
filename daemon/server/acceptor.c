#include "daemon/server/acceptor.h"

#include "daemon/server/budget.h"
#include "proto/util/alloc.h"
#include "proto/util/clock.h"
#include "proto/util/macros.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#define PAUSE_MS 100

struct acceptor {
	uv_poll_t poll;
	uv_timer_t pause;
	int open_handles;
	int fd;
	int spare_fd; /* held so that it can be given up when descriptors run out; or -1 */
	accept_fn *on_accept;
	void *data;
};

static void on_readable(uv_poll_t *poll, int status, int events);

static void take_spare_fd(struct acceptor *acceptor)
{
	if (acceptor->spare_fd < 0)
		acceptor->spare_fd = fcntl(acceptor->fd, F_DUPFD_CLOEXEC, 0);
}

static void release_spare_fd(struct acceptor *acceptor)
{
	if (acceptor->spare_fd >= 0)
		close(acceptor->spare_fd);
	acceptor->spare_fd = -1;
}

static void start_accepting(uv_timer_t *pause)
{
	struct acceptor *acceptor = pause->data;

	take_spare_fd(acceptor);
	uv_poll_start(&acceptor->poll, UV_READABLE, on_readable);
}

/* A client that was left in the backlog would wake the loop without end, and never learn why. */
static void accept_with_spare_fd(struct acceptor *acceptor)
{
	int fd;

	release_spare_fd(acceptor);
	fd = accept4(acceptor->fd, NULL, NULL, SOCK_CLOEXEC);
	if (fd >= 0) {
		acceptor->on_accept(acceptor->data, fd, true);
	} else if (errno != EAGAIN) {
		uv_poll_stop(&acceptor->poll);
		uv_timer_start(&acceptor->pause, start_accepting, PAUSE_MS, 0);
	}
	take_spare_fd(acceptor);
}

static void on_readable(uv_poll_t *poll, int status UNUSED, int events UNUSED)
{
	struct acceptor *acceptor = poll->data;
	int64_t end_us = clock_now_us() + ACCEPT_SLICE_US;
	int fd;

	while ((fd = accept4(acceptor->fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK)) >= 0) {
		acceptor->on_accept(acceptor->data, fd, false);
		if (clock_now_us() >= end_us)
			return;
	}
	if (errno != EAGAIN && errno != ECONNABORTED && errno != EINTR)
		accept_with_spare_fd(acceptor);
}

struct acceptor *acceptor_new(uv_loop_t *loop, int listener_fd, accept_fn *on_accept, void *data)
{
	struct acceptor *acceptor = xmalloc(sizeof(*acceptor));

	*acceptor = (struct acceptor){ .open_handles = 2,
				       .fd = listener_fd,
				       .spare_fd = -1,
				       .on_accept = on_accept,
				       .data = data };
	uv_poll_init(loop, &acceptor->poll, listener_fd);
	uv_timer_init(loop, &acceptor->pause);
	acceptor->poll.data = acceptor->pause.data = acceptor;
	start_accepting(&acceptor->pause);
	return acceptor;
}

static void on_closed(uv_handle_t *handle)
{
	struct acceptor *acceptor = handle->data;

	if (!--acceptor->open_handles)
		free(acceptor);
}

void acceptor_close(struct acceptor *acceptor)
{
	release_spare_fd(acceptor);
	uv_close((uv_handle_t *)&acceptor->poll, on_closed);
	uv_close((uv_handle_t *)&acceptor->pause, on_closed);
}
