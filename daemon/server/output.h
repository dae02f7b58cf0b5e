/* Sending to a client's socket, without ever blocking. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/wire/protocol.h"

#include <stdbool.h>

/*
 * Sends what the socket takes, and leaves only the rest in @output. Returns 0 if all was sent,
 * -EAGAIN if the socket is full, or another negative errno.
 */
int output_send(int fd, struct buffer *output);

/* Whether the client has read enough that its socket would take a usual reply whole. */
bool output_has_room(int fd);

/* Tells a client why its connection is about to be closed, if its socket has room for that. */
void output_send_refusal(int fd, enum rpc_code code, const char *why);
