/* What a ROCm can load: the node's own, a release that is named, or one that a program brings. */
#pragma once

#include "proto/rocm/release.h"

#include <jansson.h>
#include <stdbool.h>

enum runtime_source {
	RUNTIME_NODE,
	RUNTIME_NAMED,	 /* by its release alone */
	RUNTIME_BUNDLED, /* with the program */
	RUNTIME_NONE,	 /* the node has only the driver, and the job names none */
};

/* What the libraries of a ROCm say about it. Zero and NULL stand for what was not read. */
struct rocm_files {
	unsigned int release;
	const json_t *processors;     /* the names that its HSA runtime knows */
	const json_t *hip_processors; /* and those that its HIP knows */
	enum support spirv;	      /* whether its comgr compiles SPIR-V */
	enum support kpack;	      /* whether its HIP reads kpack archives */
};

/* It points into what it was made from. */
struct runtime {
	enum runtime_source source;
	unsigned int release;		   /* ROCM(6, 3), or 0 if it is not known */
	unsigned int code_object_versions; /* that the HSA runtime loads: bit N for version N */
	bool generic_targets;
	enum support spirv, kpack;
	const json_t *processors, *hip_processors;
	const json_t *node; /* the inventory's "runtime", or NULL */
};

/* @node is an inventory's "runtime", or NULL. */
void runtime_from_node(const json_t *node, struct runtime *out);
void runtime_from_release(const json_t *node, unsigned int release, struct runtime *out);
void runtime_from_files(const json_t *node, const struct rocm_files *files, struct runtime *out);

/* Adds to an inventory's "runtime" what runtime_from_node() reads, but for its "processors". */
void runtime_record(const struct rocm_files *files, json_t *node);

/* Whether it is of @release or later. One of unknown release is taken to be recent. */
static inline bool runtime_is_since(const struct runtime *runtime, unsigned int release)
{
	return !runtime->release || runtime->release >= release;
}

/* Whether the HSA runtime knows @processor; whether HIP does, given that; and both in one. */
enum support runtime_hsa_knows(const struct runtime *runtime, const char *processor);
enum support runtime_hip_knows(const struct runtime *runtime, const char *processor,
			       enum support hsa_knows);
enum support runtime_knows(const struct runtime *runtime, const char *processor);

#define RUNTIME_LABEL_MAX 48

/* "ROCm 6.4", or "the node's runtime (ROCm 5.2)". Returns @label. */
char *runtime_label(const struct runtime *runtime, char label[RUNTIME_LABEL_MAX]);

/* A new object with its "source" and "rocm_release". */
json_t *runtime_describe(const struct runtime *runtime);
