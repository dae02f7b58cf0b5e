/* The HSA runtime, loaded with dlopen so that one build serves every ROCm release. */
#pragma once

#include "proto/util/error.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <limits.h>

#define HSA_FUNCTION(name) __typeof__(hsa_##name) *name

struct hsa {
	char path[PATH_MAX];
	HSA_FUNCTION(init);
	HSA_FUNCTION(system_get_info);
	HSA_FUNCTION(iterate_agents);
	HSA_FUNCTION(agent_get_info);
	HSA_FUNCTION(agent_iterate_isas);
	HSA_FUNCTION(isa_get_info_alt);
	/* These may be NULL. */
	HSA_FUNCTION(status_string);
	HSA_FUNCTION(isa_from_name);
	HSA_FUNCTION(amd_agent_iterate_memory_pools);
	HSA_FUNCTION(amd_memory_pool_get_info);

	/* Attributes that the runtime should have given and did not. */
	unsigned int failures;
	struct error first_failure;
};

/*
 * Drops the variables that distort the runtime's view, and loads it. Returns 0, -ENOENT if there is
 * none, or -ELIBBAD if the one that is there is broken.
 */
int hsa_load(struct hsa *hsa, struct error *err);

/* The status in words, kept in @room. */
const char *hsa_describe(const struct hsa *hsa, hsa_status_t status, struct error *room);
