/* What can still go wrong once a code object has been chosen by its label. */
#pragma once

#include "client/codeobj/judge/summary.h"
#include "proto/rocm/cure.h"
#include "proto/rocm/match.h"

/* From this release HIP leaves the reading of bundles to comgr. */
#define COMGR_RELEASE ROCM(6, 0)

struct chosen_code {
	const struct view *view;
	const struct view_gpu *gpu;
	const struct binary *binary;
	const struct bundle *bundle;
	const struct code_object *object;
	const struct summary *summary;
};

/* A zeroed struct is a yes. */
struct finding {
	enum verdict verdict;
	struct buffer reason;
	struct cures cures;
};

/* Leaves a zeroed @out alone if it finds nothing wrong. */
typedef void code_test(const struct chosen_code *chosen, struct finding *out);

#define conclude(out, result, ...)                                                                 \
	((out)->verdict = (result), buffer_printf(&(out)->reason, __VA_ARGS__))

/* Runs all @tests, which end with NULL. The first with the worst verdict gives the reason. */
void run_tests(code_test *const *tests, const struct chosen_code *chosen, struct finding *out);

/* Whether HIP gets the code object out of its bundle, and the runtime's loader takes it. */
code_test test_load;

/* The part of that which is up to HIP. */
code_test test_hip;

/* Whether the GPU has what each kernel needs, which the loader does not look at. */
code_test test_launch;

/* The target that HIP takes a bundle's entry to be for, or an empty one if it passes it over. */
struct target hip_entry_target(unsigned int release, const struct bundle *bundle,
			       const struct code_object *object);

/* Sets the cures for code of a version that the HSA runtime or HIP refuses. */
void cure_by_version(const struct chosen_code *chosen, struct cures *cures);
