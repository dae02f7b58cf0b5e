/*
 * When a GPU that has runtime power management may be asked for its readings.
 *
 * A Radeon suspends once nothing has used it for its autosuspend delay, normally 5 s. Reading a
 * sensor or gpu_metrics counts as a use: it starts the delay again, and on Linux 6.12 it also wakes
 * the GPU. Reading the state of the link wakes the card's bridges. The number of the GPU's users
 * is not in sysfs, except on kernels that are built for debugging.
 *
 * So a suspended GPU is never asked, and regular reading leaves gaps that are longer than the
 * delay. A GPU that is still awake after such a gap is being kept awake by something else.
 */
#pragma once

#include "daemon/monitor/sensor-files.h"

#include <jansson.h>

/* Whether the GPU is suspended, or on its way into or out of that state. Sets "power_state". */
bool runtime_pm_is_suspended(struct sensor_files *files, json_t *readings);

/* The GPU's autosuspend delay, or 0 if it never suspends. */
int64_t runtime_pm_delay_ms(struct sensor_files *files);

/* The gaps in the regular reading of one GPU. A zeroed struct is of one that is yet to be read. */
struct read_gaps {
	int64_t last_gap_ms; /* when the last gap ended, or the first read was made */
	int64_t next_read_ms;
};

bool read_gaps_allow(const struct read_gaps *gaps, int64_t now_ms);

/* Decides whether a gap follows a regular read that ended at @now_ms, and gave @readings. */
void read_gaps_plan(struct read_gaps *gaps, int64_t now_ms, int64_t delay_ms, bool answered,
		    const json_t *readings);
