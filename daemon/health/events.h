/*
 * Events are the differences between the node now and a record of how it last was. The record is
 * stored with them, so what changed while the daemon or the node was down is found too.
 */
#pragma once

#include "daemon/inventory/survey.h"

#include <sys/types.h>

/*
 * Appends an event to @events for each difference, and brings @record, which is empty at first, up
 * to date. @problems are all that stand.
 */
void events_find(json_t *record, const struct survey *survey, const json_t *problems,
		 const char *boot_id, json_t *events);

/* Does so for a @problem that the user @uid has cleared, which would otherwise seem to end. */
void events_add_cleared(json_t *record, const json_t *problem, uid_t uid, json_t *events);
