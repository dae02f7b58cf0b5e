#include "client/codeobj/judge/outcome.h"

#include "proto/util/alloc.h"

#include <stdlib.h>

/* One bundle and one GPU. Positions count from the bundle's first code object. */
struct bundle_on_gpu {
	struct code_file *file;
	const struct bundle *bundle;
	const struct code_object *objects;
	struct target *labels; /* as the runtime reads them */
	struct view view;
	struct view_gpu gpu;
};

static void test_object(const struct bundle_on_gpu *pair, size_t position, struct outcome *out)
{
	const struct binary *binary = code_file_binary(pair->file);
	const struct code_object *object = &pair->objects[position];
	const struct chosen_code chosen = {
		.view = &pair->view,
		.gpu = &pair->gpu,
		.binary = binary,
		.bundle = &binary->bundles[object->bundle],
		.object = object,
		.summary = code_file_summary(pair->file, pair->bundle->first + position),
	};

	out->label = pair->labels[position];
	out->version = object->version;
	if (chosen.summary)
		test_load(&chosen, &out->finding);
	else
		conclude(&out->finding, VERDICT_UNKNOWN, "the code for this GPU was not read");
	out->lost = out->finding.verdict == VERDICT_NO;
	if (out->finding.verdict == VERDICT_YES)
		test_launch(&chosen, &out->finding);
}

/* Chooses among the @count code objects from @first on by their labels, and tests the choice. */
static struct outcome choose_and_test(const struct bundle_on_gpu *pair, size_t first, size_t count)
{
	const struct target *labels = pair->labels + first;
	struct choice choice = match_choose(&pair->view, &pair->gpu, labels, count);
	struct outcome outcome = { .lost = true, .absent = !choice.found, .score = choice.score };
	struct finding *finding = &outcome.finding;
	/* Bare bitcode may name no processor, and that is not what is wrong with it. */
	bool nameless = count == 1 && !*labels->processor && !pair->objects[first].entry_id;

	if (choice.found || nameless)
		test_object(pair, first + choice.target, &outcome);
	/* A choice that is a no although it loads outranks all but a refusal to load. */
	if (finding->verdict != VERDICT_YES &&
	    (choice.verdict != VERDICT_NO || outcome.lost || nameless))
		return outcome;
	finding->verdict = choice.verdict;
	finding->reason.len = 0;
	match_explain(&pair->view, &pair->gpu, labels, count, choice, &finding->reason);
	if (choice.verdict == VERDICT_NO)
		cures_find(&pair->view, &pair->gpu, labels, count, &finding->cures);
	return outcome;
}

/* HIP makes one choice. A program with images of its own, and OpenMP, can go on to others. */
static void try_others(const struct bundle_on_gpu *pair, struct outcome *out)
{
	for (size_t i = 0; out->finding.verdict != VERDICT_YES && i < pair->bundle->count; i++) {
		struct outcome other = choose_and_test(pair, i, 1);

		if (other.finding.verdict == VERDICT_YES) {
			buffer_free(&out->finding.reason);
			*out = other;
		} else {
			buffer_free(&other.finding.reason);
		}
	}
}

static void replace_finding(struct outcome *out, enum verdict verdict)
{
	buffer_free(&out->finding.reason);
	out->finding = (struct finding){ .verdict = verdict };
	out->absent = false;
}

/* In a compressed bundle, the order of the entries does not settle which of two is taken. */
static void doubt_ties(const struct bundle_on_gpu *pair, struct outcome *out)
{
	for (size_t i = 0; i < pair->bundle->count; i++) {
		struct outcome other;

		if (strcmp(pair->labels[i].processor, out->label.processor) != 0)
			continue;
		other = choose_and_test(pair, i, 1);
		buffer_free(&other.finding.reason);
		if (other.absent || other.finding.verdict == out->finding.verdict)
			continue;
		replace_finding(out, VERDICT_UNKNOWN);
		out->lost = false;
		buffer_puts(&out->finding.reason,
			    "several entries fit, of which only some work, and HIP may take any");
		return;
	}
}

static void explain_missed_entry(const struct bundle_on_gpu *pair, struct outcome *out)
{
	const struct target *written = code_file_labels(pair->file) + pair->bundle->first;
	struct choice choice = match_choose(&pair->view, &pair->gpu, written, pair->bundle->count);

	if (!choice.found || *pair->labels[choice.target].processor)
		return;
	replace_finding(out, VERDICT_NO);
	buffer_printf(&out->finding.reason,
		      "the code fits, but HIP does not take it from an entry named %s; rebuild "
		      "with a current compiler",
		      pair->objects[choice.target].entry_id);
}

/* Only a finished code object lists its kernels. */
static const struct summary *find_kernels(const struct bundle_on_gpu *pair)
{
	for (size_t i = 0; i < pair->bundle->count; i++) {
		const struct summary *summary =
			code_file_summary(pair->file, pair->bundle->first + i);

		if (summary && pair->objects[i].format == FORMAT_HSA)
			return summary;
	}
	return NULL;
}

static enum route route_of(const struct bundle *bundle)
{
	if (bundle->container == CONTAINER_EMBEDDED ||
	    bundle->container == CONTAINER_OFFLOAD_BINARY)
		return ROUTE_HSA;
	return bundle_is_for_hip(bundle) ? ROUTE_BUNDLE : ROUTE_MODULE;
}

void outcome_of_bundle(struct code_file *file, const struct bundle *bundle, const struct view *view,
		       const struct view_gpu *gpu, struct outcome *out)
{
	struct bundle_on_gpu pair = {
		.file = file,
		.bundle = bundle,
		.objects = code_file_binary(file)->objects + bundle->first,
		.labels = xcalloc(bundle->count, sizeof(*pair.labels)),
		.view = *view,
		.gpu = *gpu,
	};

	view_set_route(&pair.view, &pair.gpu, route_of(bundle));
	for (size_t i = 0; i < bundle->count; i++)
		pair.labels[i] =
			pair.view.route == ROUTE_BUNDLE
				? hip_entry_target(view->runtime.release, bundle, &pair.objects[i])
				: code_file_labels(file)[bundle->first + i];
	*out = choose_and_test(&pair, 0, bundle->count);
	if (out->absent)
		explain_missed_entry(&pair, out);
	else if (pair.view.route == ROUTE_HSA)
		try_others(&pair, out);
	else if (bundle->packed)
		doubt_ties(&pair, out);
	out->kernels = find_kernels(&pair);
	out->registered = bundle->registered && bundle_is_for_hip(bundle);
	out->member = bundle->member;
	free(pair.labels);
}
