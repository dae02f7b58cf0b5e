/* What HIP misses or refuses, though the HSA runtime would load it. */
#include "client/codeobj/judge/candidate.h"

#include "proto/util/text.h"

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

void cure_by_version(const struct candidate *candidate, struct cures *cures)
{
	const struct runtime *runtime = &candidate->view->runtime;
	unsigned int version = candidate->object->version, newest = CODE_OBJECT_VERSION_MAX;

	if (runtime->release < version_lifetimes[version].first)
		cures->release = version_lifetimes[version].first;
	else
		cures->last_release = version_lifetimes[version].last;
	while (newest > 4 && !hip_reads_version(runtime->release, newest))
		newest--;
	snprintf(cures->rebuild, sizeof(cures->rebuild), "-mcode-object-version=%u", newest);
}

static void test_metadata(const struct candidate *candidate, struct finding *out)
{
	const struct runtime *runtime = &candidate->view->runtime;
	unsigned int version = candidate->object->version;
	char label[RUNTIME_LABEL_MAX];

	if (candidate->object->format != FORMAT_HSA)
		return;
	if (!candidate->summary->has_metadata) {
		conclude(out, VERDICT_NO,
			 "the code loads, but not through HIP, since it has no metadata");
	} else if (runtime->release && !hip_reads_version(runtime->release, version)) {
		conclude(out, VERDICT_NO,
			 "the code loads, but not through HIP: that of %s refuses code object v%u",
			 runtime_label(runtime, label), version);
		cure_by_version(candidate, &out->cures);
	}
}

static void test_compression(const struct candidate *candidate, struct finding *out)
{
	static const struct packing_support {
		const char *what;
		unsigned int refused_before, sure_from;
	} versions[] = {
		[1] = { "a compressed bundle of version 1", ROCM(6, 0), UINT32_MAX },
		[2] = { "a compressed bundle", ROCM(6, 2), ROCM(6, 2) },
		[3] = { "a compressed bundle of version 3", ROCM(6, 4), ROCM(7, 0) },
	};
	const struct packing_support *support = &versions[candidate->bundle->packed_version];
	const struct runtime *runtime = &candidate->view->runtime;
	bool refused = runtime->release && runtime->release < support->refused_before;
	char label[RUNTIME_LABEL_MAX];

	if (!candidate->bundle->packed || runtime->release >= support->sure_from)
		return;
	conclude(out, refused ? VERDICT_NO : VERDICT_UNKNOWN, "the HIP of %s %s read %s",
		 runtime_label(runtime, label), refused ? "cannot" : "may not", support->what);
	out->cures.release = support->sure_from == UINT32_MAX ? 0 : support->sure_from;
	strcpy(out->cures.rebuild, "--no-offload-compress");
}

/* Plain and compressed bundles go through different code, and each misses some spellings. */
static bool hip_finds_entry(const struct candidate *candidate)
{
	const char *id = candidate->object->entry_id;
	bool old_kind = text_after(id, "hip-") || text_after(id, "hcc-");

	if (candidate->bundle->packed)
		return !text_after(id, "hcc-");
	if (candidate->object->format == FORMAT_SPIRV)
		return true;
	if (old_kind && candidate->view->runtime.release < COMGR_RELEASE)
		return candidate->object->version != 2;
	return (old_kind || text_after(id, "hipv4-")) && strstr(id, "-amdhsa--");
}

static void test_entry(const struct candidate *candidate, struct finding *out)
{
	const struct code_object *object = candidate->object;

	if (!bundle_is_for_hip(candidate->bundle))
		return;
	if (!hip_finds_entry(candidate))
		conclude(out, VERDICT_UNKNOWN,
			 "the code fits, but HIP may not take it from an entry named %s; rebuild "
			 "with a current compiler",
			 object->entry_id);
	else if (!candidate->bundle->packed && object->entry_end > COMGR_TABLE_BYTES &&
		 candidate->view->runtime.release >= COMGR_RELEASE)
		conclude(out, VERDICT_UNKNOWN,
			 "the code fits, but HIP may read only the first %d bytes of the bundle's "
			 "table; rebuild for fewer targets",
			 COMGR_TABLE_BYTES);
}

static void test_kpack(const struct candidate *candidate, struct finding *out)
{
	const struct runtime *runtime = &candidate->view->runtime;
	char label[RUNTIME_LABEL_MAX];

	if (candidate->bundle->container != CONTAINER_KPACK || runtime->kpack == SUPPORT_YES)
		return;
	conclude(out, runtime->kpack == SUPPORT_NO ? VERDICT_NO : VERDICT_UNKNOWN,
		 "the code fits, but the HIP of %s %s read kpack archives; use the ROCm that it "
		 "was built with",
		 runtime_label(runtime, label),
		 runtime->kpack == SUPPORT_NO ? "cannot" : "may not");
}

void test_hip(const struct candidate *candidate, struct finding *out)
{
	static candidate_test *const tests[] = {
		test_kpack, test_compression, test_entry, test_metadata, NULL,
	};

	if (!candidate->view->without_hip)
		run_tests(tests, candidate, out);
}
