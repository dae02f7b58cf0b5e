#pragma once

#include "proto/util/error.h"

/*
 * Returns a non-blocking socket that listens on "HOST:PORT", "[IPv6]:PORT" or, on every address,
 * ":PORT". -EINVAL if @address is none of these.
 */
int listen_open(const char *address, struct error *err);

/* Logs where @fd listens. */
void listen_log(int fd);
