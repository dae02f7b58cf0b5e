/*
 * A failure is a negative errno; struct error carries the sentence that goes
 * with it. -EINVAL is kept for the asker's own mistakes, which become JSON-RPC's
 * "invalid params" and exit code 2.
 */
#pragma once

#include "proto/util/macros.h"

struct error {
	char message[768];
};

/* The arguments may include err->message itself, to wrap it in context. */
void error_format(struct error *err, const char *format, ...) PRINTF(2);

/* Sets the message and yields @code: return error_set(err, -EINVAL, "no such field"); */
#define error_set(err, code, ...) (error_format(err, __VA_ARGS__), (code))
