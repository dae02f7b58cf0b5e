/* The history's table of events. */
#pragma once

#include "daemon/store/store.h"

#include <stdint.h>

/* About 60 MB. The oldest events make room for new ones. */
#define EVENTS_KEPT_MAX 200000

struct event_filter {
	int64_t since_ms;	 /* or INT64_MIN */
	const char *pci_address; /* or NULL */
	json_int_t after;	 /* an event's id, or 0 */
	json_int_t limit;
};

/* Adds @events, an array, as having happened at @time_ms. */
void event_log_add(struct store *store, const json_t *events, int64_t time_ms);

/* The output has "events", the latest that fit, oldest first; and "truncated" if there are more. */
struct store_read *event_log_read(struct store *store, const struct event_filter *filter);
