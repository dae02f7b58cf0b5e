/* What the daemon and the exporter want from systemd. A program that uses this links libsystemd. */
#pragma once

#include "proto/util/macros.h"

#include <jansson.h>
#include <stdint.h>

/*
 * Returns the listening stream socket that systemd passed, made non-blocking and close-on-exec;
 * -ENOENT if it passed none, or -EPROTOTYPE if it passed something else.
 */
int systemd_take_socket(void);

/* How often to send "WATCHDOG=1", or 0 if there is no need. */
uint64_t systemd_watchdog_interval_ms(void);

/*
 * Logs as log_at() does. If stderr is the journal, each member of the object @fields also becomes a
 * field of the entry: "pci_address" is GPUINFO_PCI_ADDRESS, and an array gives one for each
 * element.
 */
void systemd_log(int priority, const json_t *fields, const char *format, ...) PRINTF(3);
