/* What one step of the chain found. */
#pragma once

#include "proto/util/buffer.h"

#include <jansson.h>

/* From best to worst. */
enum status {
	STATUS_OK,
	STATUS_SKIPPED, /* it was not looked at, which decides nothing */
	STATUS_WARNING, /* something is amiss, but a program would still get a GPU */
	STATUS_UNKNOWN, /* it could not be found out, and the answer rests on it */
	STATUS_FAILED,
};

/* A zeroed struct is a step that passed, and has said nothing yet. */
struct finding {
	enum status status;
	struct buffer text;
	struct buffer command; /* the cure, for a shell; may be empty */
};

/* Adds a clause to the text. The status becomes @status, unless it is worse already. */
void finding_add(struct finding *finding, enum status status, const char *format, ...) PRINTF(3);

/* The same with the message of one of the inventory's problems. */
void finding_add_problem(struct finding *finding, enum status status, const json_t *problem);

/* Continues the last clause with "GPU 3" or "GPUs 0-3,6". Takes the reference of @indices. */
void finding_name_gpus(struct finding *finding, json_t *indices);

void finding_free(struct finding *finding);
