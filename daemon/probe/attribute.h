/* The runtime's attributes as JSON, by the rows of a field table. */
#pragma once

#include "daemon/probe/hsa.h"
#include "proto/model/field.h"

enum hsa_object_kind {
	OBJECT_SYSTEM,
	OBJECT_GPU,
	OBJECT_OTHER_AGENT,
	OBJECT_ISA,
	OBJECT_POOL,
};

/* Something of which the runtime gives attributes. */
struct hsa_object {
	struct hsa *hsa;
	enum hsa_object_kind kind;
	uint64_t handle;
};

/* Sets a member of @record for each row with an attribute, and notes any failures. */
void attributes_read(const struct hsa_object *object, const struct field *table, json_t *record);

/* Counts a failure to read @what in @hsa, and keeps a description of the first one. */
void attribute_note_failure(struct hsa *hsa, const char *what, hsa_status_t status);
