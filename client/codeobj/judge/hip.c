/* What HIP misses or refuses, though the HSA runtime would load it. */
#include "client/codeobj/judge/chosen-code.h"

#include <stdio.h>

/* HIP shows comgr only so much of a plain bundle. */
#define COMGR_TABLE_BYTES 4096

/* HIP reads the kernels' metadata through comgr, which knows fewer versions than the loader. */
static const struct {
	unsigned int first, last; /* releases; @last is 0 if there is none yet */
} version_lifetimes[CODE_OBJECT_VERSION_MAX + 1] = {
	[2] = { ROCM(4, 1), ROCM(6, 4) }, [3] = { ROCM(4, 1), ROCM(6, 4) }, [4] = { ROCM(4, 1), 0 },
	[5] = { ROCM(5, 3), 0 },	  [6] = { ROCM(6, 3), 0 },
};

static bool hip_reads_version(unsigned int release, unsigned int version)
{
	return release >= version_lifetimes[version].first &&
	       (!version_lifetimes[version].last || release <= version_lifetimes[version].last);
}

void cure_by_version(const struct chosen_code *chosen, struct cures *cures)
{
	const struct runtime *runtime = &chosen->view->runtime;
	unsigned int version = chosen->object->version, newest = CODE_OBJECT_VERSION_MAX;

	if (runtime->release < version_lifetimes[version].first)
		cures->release = version_lifetimes[version].first;
	else
		cures->last_release = version_lifetimes[version].last;
	while (newest > 4 && !hip_reads_version(runtime->release, newest))
		newest--;
	snprintf(cures->rebuild, sizeof(cures->rebuild), "-mcode-object-version=%u", newest);
}

static void test_content(const struct chosen_code *chosen, struct finding *out)
{
	const struct runtime *runtime = &chosen->view->runtime;
	unsigned int version = chosen->object->version;
	char label[RUNTIME_LABEL_MAX];

	if (chosen->object->format != FORMAT_HSA)
		return;
	if (!chosen->summary->has_metadata) {
		conclude(out, VERDICT_NO,
			 "the code loads, but not through HIP, since it has no metadata");
	} else if (chosen->summary->stripped) {
		conclude(out, VERDICT_NO,
			 "the code loads, but not through HIP, since its symbol table has been "
			 "stripped");
	} else if (runtime->release && !hip_reads_version(runtime->release, version)) {
		conclude(out, VERDICT_NO,
			 "the code loads, but not through HIP: that of %s refuses code object v%u",
			 runtime_label(runtime, label), version);
		cure_by_version(chosen, &out->cures);
	}
}

static void test_compression(const struct chosen_code *chosen, struct finding *out)
{
	static const unsigned int first_releases[] = { [1] = ROCM(6, 0), ROCM(6, 2), ROCM(6, 4) };
	const struct bundle *bundle = chosen->bundle;
	const struct runtime *runtime = &chosen->view->runtime;
	unsigned int first = first_releases[bundle->packed_version];
	char label[RUNTIME_LABEL_MAX];
	bool refused;

	if (!bundle->packed || (bundle->packed_version > 1 && runtime->release >= first))
		return;
	/* From 6.2, HIP misreads the size of version 1. That breaks zstd, and may crash zlib. */
	refused = runtime->release &&
		  (runtime->release < first ||
		   (runtime->release >= ROCM(6, 2) && bundle->packed->packing == PACKING_ZSTD));
	conclude(out, refused ? VERDICT_NO : VERDICT_UNKNOWN,
		 "the HIP of %s %s read a compressed bundle of version %u",
		 runtime_label(runtime, label), refused ? "cannot" : "may not",
		 bundle->packed_version);
	out->cures.release = bundle->packed_version > 1 ? first : 0;
	strcpy(out->cures.rebuild, "--no-offload-compress");
}

/* From 6.4 comgr reads on after a match, since HIP asks for generic code too. */
static void test_table(const struct chosen_code *chosen, struct finding *out)
{
	const struct bundle *bundle = chosen->bundle;
	const struct code_object *last = chosen->object;
	unsigned int release = chosen->view->runtime.release;

	if (bundle->container != CONTAINER_BUNDLE || release < COMGR_RELEASE)
		return;
	if (release >= GENERIC_RELEASE)
		last = &chosen->binary->objects[bundle->first + bundle->count - 1];
	if (last->entry_end > COMGR_TABLE_BYTES)
		conclude(out, VERDICT_NO,
			 "the code fits, but HIP reads only the first %d bytes of the bundle's "
			 "table; rebuild for fewer targets",
			 COMGR_TABLE_BYTES);
}

static void test_kpack(const struct chosen_code *chosen, struct finding *out)
{
	const struct runtime *runtime = &chosen->view->runtime;
	char label[RUNTIME_LABEL_MAX];

	if (chosen->bundle->container != CONTAINER_KPACK || runtime->kpack == SUPPORT_YES)
		return;
	conclude(out, runtime->kpack == SUPPORT_NO ? VERDICT_NO : VERDICT_UNKNOWN,
		 "the code fits, but the HIP of %s %s read kpack archives; use the ROCm that it "
		 "was built with",
		 runtime_label(runtime, label),
		 runtime->kpack == SUPPORT_NO ? "cannot" : "may not");
}

void test_hip(const struct chosen_code *chosen, struct finding *out)
{
	static code_test *const tests[] = {
		test_kpack, test_compression, test_table, test_content, NULL,
	};

	if (chosen->view->route != ROUTE_HSA)
		run_tests(tests, chosen, out);
}
