/* Whether the cards that have been there since boot still are. */
#pragma once

#include "daemon/health/evaluate.h"

/*
 * Returns a new array with the survey's problems and those of lost cards. A card that the driver
 * may be about to bring back is no error yet: probe_pending names it instead.
 */
json_t *presence_check(json_t *memory, const struct health_input *input);

/* Stops expecting the card at @address, unless it is there. */
void presence_accept_loss(json_t *memory, const struct health_input *input, const char *address);
