/* A code object's kernels, in one shape for every version. */
#pragma once

#include "client/codeobj/reader/metadata.h"

/* Arguments must fit in a few KiB. */
#define KERNEL_ARGS_MAX 65536

/* A number that the code object does not give. */
#define NOT_GIVEN UINT64_MAX

/* Has no NUL, and may hold any bytes. @bytes is NULL if it was not given. */
struct slice {
	const char *bytes;
	size_t len;
};

struct argument {
	struct slice name, type_name, kind, address_space;
	uint64_t offset, size, align;
};

struct kernel {
	struct slice name, symbol;
	uint64_t vgprs, agprs, sgprs, vgpr_spills, sgpr_spills;
	uint64_t lds_bytes, scratch_bytes, dynamic_stack, kernarg_bytes, kernarg_align;
	uint64_t wavefront_size, max_workgroup_size, required_workgroup_size[3];
	const struct argument *args; /* NULL if not asked for or not known */
	size_t arg_count;
};

enum property_type {
	PROPERTY_TEXT,
	PROPERTY_NUMBER,
	PROPERTY_FLAG,
	PROPERTY_TRIPLE,
};

/* A member of struct kernel or struct argument. Those not shown come last, then an empty row. */
struct property {
	struct slice msgpack_key, yaml_key;
	const char *key; /* in our output; NULL if it is not shown */
	enum property_type type;
	size_t offset;
};

extern const struct property kernel_properties[], argument_properties[];

static inline const void *property_in(const struct property *property, const void *record)
{
	return (const char *)record + property->offset;
}

bool property_is_given(const struct property *property, const void *record);

/* Marks every property of @record as not given. */
void properties_clear(const struct property *properties, void *record);

/* @kernel and all that it points to last only for the call. */
struct kernel_visitor {
	void (*on_kernel)(const struct kernel *kernel, void *context);
	void *context;
	bool wants_args;
};

/* Visits the kernels in the metadata or, if there is none, those that have a descriptor. */
int kernels_visit(const struct metadata *metadata, const struct kernel_visitor *visitor);
int descriptors_visit(const struct code_object *object, const struct kernel_visitor *visitor);
