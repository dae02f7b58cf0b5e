/*
 * Adds up how each job uses its GPUs. It reads no file and no clock: each period is handed to it,
 * and the sums are taken out of it from time to time, to be added to the history.
 */
#pragma once

#include "proto/model/inventory.h"

struct accounting;

struct period {
	int64_t time_ms;	     /* of day */
	int64_t clock_ms;	     /* monotonic, for durations */
	struct inventory *inventory; /* with the problems that stand */
	json_t *readings;	     /* an object with each card's, by its PCI address */
};

struct accounting *accounting_new(void);
void accounting_free(struct accounting *accounting);

/*
 * @processes are all that there are, with their owners. A job is charged for the time since the
 * last period only on GPUs that it held then too, so never for what came before it. Returns whether
 * a job has begun or ended.
 */
bool accounting_add(struct accounting *accounting, const struct period *period,
		    const json_t *processes);

/* How many jobs have sums that have not been taken. */
size_t accounting_count_jobs(const struct accounting *accounting);

/*
 * Returns what has been added up since the last call, as job_log_add() takes it, and starts from
 * zero again. NULL if no period has been added meanwhile.
 */
json_t *accounting_take(struct accounting *accounting);
