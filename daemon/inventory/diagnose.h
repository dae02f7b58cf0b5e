/* The problems that follow from a scan and the probes so far, each with its cause and cure. */
#pragma once

#include "daemon/inventory/merge.h"

/* @gpus are the merged records. Returns an array. */
json_t *diagnose(const struct scan *scan, const struct probe_results *results, const json_t *gpus);
