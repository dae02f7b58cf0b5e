/* The runtime's attributes as JSON, by the rows of a field table. */
#pragma once

#include "daemon/probe/hsa.h"
#include "proto/model/field.h"

enum subject_kind {
	SUBJECT_SYSTEM,
	SUBJECT_GPU,
	SUBJECT_OTHER_AGENT,
	SUBJECT_ISA,
	SUBJECT_POOL,
};

/* Whose attributes are asked for. */
struct subject {
	struct hsa *hsa;
	enum subject_kind kind;
	uint64_t handle;
};

/* Sets a member of @object for each row with an attribute, and notes failures in the hsa. */
void attributes_read(const struct subject *subject, const struct field *table, json_t *object);

void attribute_note_failure(struct hsa *hsa, const char *what, hsa_status_t status);
