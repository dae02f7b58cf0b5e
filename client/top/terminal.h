/*
 * Takes over the terminal, and gives it back however the program ends. A process has only one
 * terminal and one set of signal handlers, so this module has no object.
 */
#pragma once

#include "proto/util/error.h"

#include <stdbool.h>
#include <stdint.h>

/* Returns 0, or -ENOTTY if there is no terminal that can show a full screen. */
int terminal_open(struct error *err);

/* If it was a signal that ended terminal_wait(), this ends the process with that signal. */
void terminal_close(void);

/*
 * Sleeps until a key is pressed, @fd is readable, @timeout_ms have passed, or the screen must be
 * drawn again after a resize or a suspension. Returns false if the program is to end.
 */
bool terminal_wait(int fd, int64_t timeout_ms);

/* Returns a character or one of curses' KEY_ codes, or a negative number if no key is waiting. */
int terminal_read_key(void);
