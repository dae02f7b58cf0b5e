/* The bytes that are yet to be sent to a client. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/wire/protocol.h"

#include <stdbool.h>

/* A zeroed struct is empty. Only output.c touches its members. */
struct output {
	struct buffer bytes;
	size_t sent;
};

void output_free(struct output *output);

/* The buffer to which more can be added. */
struct buffer *output_buffer(struct output *output);

/* Returns 0 once all is sent, -EAGAIN if the socket is full, or another negative errno. */
int output_send(struct output *output, int fd);

size_t output_unsent_bytes(const struct output *output);
size_t output_memory_bytes(const struct output *output);

/* Whether the client has read enough that its socket would take a usual reply whole. */
bool output_has_room(int fd);

/* Tells a client why its connection is about to be closed, if its socket has room for that. */
void output_send_refusal(int fd, enum rpc_code code, const char *why);
