/*
 * A field is one row of a table in field-tables.c. The row gives `where`, `fields`, --from, the
 * JSON Schema and the manual what they need to know. For a field of the inventory it also says
 * where the daemon gets the value; the live readings' are in daemon/monitor/sensor-table.c.
 */
#pragma once

#include "proto/util/error.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum field_type {
	TYPE_TEXT,
	TYPE_UINT,
	TYPE_REAL,
	TYPE_BIG, /* an unsigned integer, held as a string */
	TYPE_BOOL,
	TYPE_OBJECT, /* with .members */
};

enum field_flag {
	IS_LIST = 1 << 0,
	/* The source gives 0 when it has no value. */
	ZERO_IS_UNKNOWN = 1 << 1,
	/* The runtime's answer means nothing for other agents. */
	GPU_ONLY = 1 << 2,
	/* The runtime's value replaces that of sysfs, which is otherwise taken for the fresher. */
	RUNTIME_WINS = 1 << 3,
	/* Older runtimes lack the attribute. */
	HSA_OPTIONAL = 1 << 4,
	/* The value is in GiB, so "64G" in a term means 64. */
	IN_GIB = 1 << 5,
	/* It names one card, node or moment, so nodes that are alike still differ in it. */
	IDENTITY = 1 << 6,
};

/* The C type in which the runtime gives an attribute. */
enum hsa_form {
	HSA_NONE,
	HSA_TEXT, /* char[64] */
	HSA_BOOL,
	HSA_UINT,  /* of any width */
	HSA_ENUM,  /* an index into .names */
	HSA_BITS,  /* bit N stands for .names[N] */
	HSA_BOOLS, /* one for each of .names */
	HSA_DIM16, /* x, y and z */
	HSA_DIM32,
	HSA_CACHES, /* a size for each of four levels */
};

/* A table ends with an empty row. */
struct field {
	const char *key;
	enum field_type type;
	unsigned int flags;
	const char *help;
	const struct field *members;
	struct {
		enum hsa_form form;
		unsigned int attribute;
		const char *const *names;
	} hsa;
	const char *kfd; /* a key of the KFD node's properties file */
	const char *pci; /* a file in the PCI device's folder */
};

/* No table has more rows than this. */
#define FIELDS_MAX 96

extern const struct field gpu_fields[], isa_fields[], pool_fields[], runtime_fields[],
	inventory_fields[], status_fields[];

/* A field, or a member of one, as in "isas.fast_f16". */
struct field_path {
	const struct field *table;
	const struct field *field;
	const struct field *member; /* or NULL */
};

/* Looks for @len bytes of @key, in either letter case. NULL if it is not there. */
const struct field *field_find(const struct field *table, const char *key, size_t len);

/* Finds @name in @table or else in @second, which may be NULL. Returns 0 or -EINVAL. */
int field_resolve(const struct field *table, const struct field *second, const char *name,
		  size_t len, struct field_path *out, struct error *err);

/*
 * The same for a name in `where` or `fields`: a GPU's field, one in @extra, which may be NULL, or
 * one of the node's, which every GPU then shares.
 */
int field_resolve_for_gpu(const struct field *extra, const char *name, size_t len,
			  struct field_path *out, struct error *err);

/* The objects that hold those three kinds of field for one GPU. Each may be NULL. */
struct gpu_values {
	const json_t *node, *gpu, *extra;
};

/* The value of @field of @table, or NULL. Borrowed. */
json_t *field_get(const struct field *table, const struct field *field,
		  const struct gpu_values *values);

/* Whether @field of @table would be absent, or could differ, if the runtime were not asked. */
bool field_needs_runtime(const struct field *table, const struct field *field);

/* A number as the field holds it, or NULL if that stands for "unknown". */
json_t *field_from_uint(const struct field *field, uint64_t value);

/* Takes @list's reference. Returns it, or NULL if it is empty, since such a field is absent. */
json_t *field_from_list(json_t *list);

const char *field_type_name(const struct field *field);

/* A copy of @object with its members in the order of @table. */
json_t *fields_in_order(const struct field *table, const json_t *object);

/* Checks that each member of @object that @table knows has its type. Returns 0 or -EBADMSG. */
int fields_validate(const struct field *table, json_t *object, struct error *err);
