/* What the log and systemd's status line say about an inventory. */
#pragma once

#include "proto/model/inventory.h"

/* Logs a summary, and each problem that is not in *logged, which it then replaces. */
void journal_inventory(const struct inventory *inventory, json_t **logged);
