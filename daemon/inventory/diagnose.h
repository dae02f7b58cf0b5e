/* The problems that follow from a scan and the probes so far, each with its cause and cure. */
#pragma once

#include "daemon/inventory/merge.h"

/* @gpus are the merged records. Returns an array. */
json_t *diagnose(const struct scan *scan, const struct knowledge *knowledge, const json_t *gpus);

/* What in @scan's device access would stop the runtime, or NULL. */
json_t *diagnose_access(const struct scan *scan);
