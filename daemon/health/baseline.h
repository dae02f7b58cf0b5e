/* Holds the node against the config's baseline. */
#pragma once

#include "daemon/config.h"

struct baseline_check;

struct baseline_check *baseline_check_new(void);
void baseline_check_free(struct baseline_check *check);

/*
 * Returns the problem, which is borrowed until the next call, or NULL if there is none. It compares
 * again only after the inventory or the config has changed, so it may be called at every sample.
 */
json_t *baseline_check_run(struct baseline_check *check, const struct config *config,
			   struct inventory *inventory);
