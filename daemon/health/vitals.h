/* What a physical GPU's readings, over time, say about its health. */
#pragma once

#include "daemon/monitor/sensors.h"

#include <stdint.h>

/* Longer than any GPU reset that ends well. */
#define SILENCE_MAX_MS 60000

struct vitals {
	json_t *blocks; /* for each, its "last" uncorrectable count and how far that "rose" */
	int64_t silent_since_ms; /* the first of a run of reads with no answer, or 0 */
	int64_t checked_ms;	 /* silence counts only up to the last time that it was seen */
	int error;		 /* of the last pass; -ETIMEDOUT if that was or is slow */
	char failed_file[64];
};

/* For a pass that began at @started_ms and has ended; @slow if that was past its deadline. */
void vitals_record(struct vitals *vitals, const struct sample *pass, int64_t started_ms, bool slow);

/* For one that is past its deadline and goes on. */
void vitals_record_overdue(struct vitals *vitals, int64_t started_ms, int64_t now_ms);

void vitals_report(const struct vitals *vitals, const char *pci_address, json_t *problems);
void vitals_free(struct vitals *vitals);
