/* Takes new connections from a listening socket. */
#pragma once

#include <stdbool.h>
#include <uv.h>

struct acceptor;

/*
 * Gets each new socket, and has to close it. If @is_last_fd is true, the process is out of
 * descriptors, and the socket must be closed before the function returns.
 */
typedef void accept_fn(void *data, int fd, bool is_last_fd);

/* @listener_fd stays the caller's. */
struct acceptor *acceptor_new(uv_loop_t *loop, int listener_fd, accept_fn *on_accept, void *data);

/* The acceptor is freed in the loop's next pass. */
void acceptor_close(struct acceptor *acceptor);
