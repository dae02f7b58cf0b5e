/* The sums of one job's use of one GPU. This is a part of accounting.c. */
#pragma once

#include "daemon/monitor/jobs/interval.h"
#include "proto/model/inventory.h"

#include <sys/queue.h>

enum figure {
	FIGURE_SECONDS,
	FIGURE_PEAK_VRAM,
	FIGURE_BUSY_SUM,
	FIGURE_BUSY_COUNT,
	FIGURE_PEAK_BUSY,
	FIGURE_IDLE,
	FIGURE_ENERGY,
	FIGURE_THROTTLED,
	FIGURE_COUNT,
};

/* The GPU is known by its card and partition, since indices can change. */
struct holding {
	LIST_ENTRY(holding) link;
	char card[PCI_ADDRESS_MAX];
	int partition; /* or -1 */
	unsigned int index;

	bool held, held_before; /* in the latest period, and in the one before it */
	bool is_in_doubt;	/* the card has gone, and may yet be declared lost */
	double vram_bytes;	/* in the latest period */

	/* Since the sums were last taken. A figure is NAN until something is known of it. */
	double figures[FIGURE_COUNT];
	bool shared;
	json_t *problems;
};

/* Free it with free(), after holding_clear_sums(). */
struct holding *holding_new(const char *card, int partition);
void holding_clear_sums(struct holding *holding);

/* Notes one of the job's processes on the GPU in the latest period. @use is one of its "gpus". */
void holding_note_use(struct holding *holding, const json_t *use);

/* The card's energy is divided among the @partitions of it that the job holds. */
void holding_add_figures(struct holding *holding, const struct interval *interval,
			 unsigned int partitions);

/* Keeps the codes of those of @problems that are about its card, and sets is_in_doubt. */
void holding_add_problems(struct holding *holding, const json_t *problems);

/* A new object, as job_log_add() takes it. */
json_t *holding_describe(const struct holding *holding);
