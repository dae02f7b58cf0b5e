/* Socket activation and notifications, as sd_listen_fds(3) and sd_notify(3) define them. */
#pragma once

#include "proto/util/macros.h"

#include <stdint.h>

/*
 * Returns the listening stream socket that systemd passed, made non-blocking and close-on-exec;
 * -ENOENT if it passed none, or -EPROTOTYPE if it passed something else.
 */
int systemd_take_socket(void);

/* Sends a state such as "READY=1". Does nothing outside systemd. */
void systemd_notify(const char *format, ...) PRINTF(1);

/* How often to send "WATCHDOG=1", or 0 if there is no need. */
uint64_t systemd_watchdog_interval_ms(void);
