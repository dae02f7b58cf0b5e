/* What the checks of one physical GPU share. */
#pragma once

#include "daemon/health/evaluate.h"

struct card_check {
	const struct health_input *input;
	const struct observation *observation;
	const json_t *readings;
	const char *address;
	json_t *card; /* its part of the memory */
};

enum finding {
	FINDING_ABSENT,
	FINDING_PRESENT,
	FINDING_UNKNOWN, /* the readings do not tell, so the condition stays as it was */
};

/* damage.c: records what stays wrong until the node reboots or an admin clears it. */
void damage_check(const struct card_check *check);

/* conditions.c: follows what is wrong for as long as it is so, the site's rules included. */
void conditions_check(const struct card_check *check);

/* Whether the GPU is suspending or resuming, which takes a second or two if all goes well. */
bool is_changing_power_state(const struct card_check *check);

/* The checks of conditions, in signs.c. Each sets @message if it finds its condition present. */
typedef enum finding sign_fn(const struct card_check *check, struct error *message);

sign_fn sign_unresponsive, sign_not_read, sign_sensor_failed, sign_too_hot, sign_thermal_throttling,
	sign_power_cap_lowered, sign_pcie_degraded, sign_pcie_errors, sign_ecc_unreadable,
	sign_ecc_correctable_rate, sign_bad_pages, sign_bad_pages_limit;
