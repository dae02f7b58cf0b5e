#include "client/codeobj/judge/outcome.h"

/* One GPU, and the file whose code is chosen from. */
struct question {
	struct code_file *file;
	struct view view;
	struct view_gpu gpu;
};

static void test_object(const struct question *q, size_t position, struct outcome *out)
{
	const struct binary *binary = code_file_binary(q->file);
	const struct code_object *object = &binary->objects[position];
	const struct candidate candidate = {
		.view = &q->view,
		.gpu = &q->gpu,
		.binary = binary,
		.bundle = &binary->bundles[object->bundle],
		.object = object,
		.summary = code_file_summary(q->file, position),
	};

	out->label = code_file_labels(q->file)[position];
	out->version = object->version;
	if (candidate.summary)
		test_load(&candidate, &out->finding);
	else
		conclude(&out->finding, VERDICT_UNKNOWN, "the code for this GPU was not read");
	out->lost = out->finding.verdict == VERDICT_NO;
	if (out->finding.verdict == VERDICT_YES)
		test_launch(&candidate, &out->finding);
}

/* Chooses among the @count code objects from @first on by their labels, and tests the choice. */
static struct outcome choose_and_test(const struct question *q, size_t first, size_t count)
{
	const struct target *labels = code_file_labels(q->file) + first;
	struct choice choice = match_choose(&q->view, &q->gpu, labels, count);
	struct outcome outcome = { .lost = true, .absent = !choice.found, .score = choice.score };
	struct finding *finding = &outcome.finding;
	/* Bare bitcode may name no processor, and that is not what is wrong with it. */
	bool nameless = count == 1 && !*labels->processor &&
			!code_file_binary(q->file)->objects[first].entry_id;

	if (choice.found || nameless)
		test_object(q, first + choice.target, &outcome);
	/* A choice that is a no although it loads outranks all but a refusal to load. */
	if (finding->verdict != VERDICT_YES &&
	    (choice.verdict != VERDICT_NO || outcome.lost || nameless))
		return outcome;
	finding->verdict = choice.verdict;
	finding->reason.len = 0;
	match_explain(&q->view, &q->gpu, labels, count, choice, &finding->reason);
	if (choice.verdict == VERDICT_NO)
		cures_find(&q->view, &q->gpu, labels, count, &finding->cures);
	return outcome;
}

/* HIP makes one choice. A program with images of its own, and OpenMP, can go on to others. */
static void try_others(const struct question *q, const struct bundle *bundle, struct outcome *out)
{
	size_t end = bundle->first + bundle->count;

	for (size_t i = bundle->first; out->finding.verdict != VERDICT_YES && i < end; i++) {
		struct outcome other = choose_and_test(q, i, 1);

		if (other.finding.verdict == VERDICT_YES) {
			buffer_free(&out->finding.reason);
			*out = other;
		} else {
			buffer_free(&other.finding.reason);
		}
	}
}

/* Only a finished code object lists its kernels. */
static const struct summary *find_kernels(struct code_file *file, const struct bundle *bundle)
{
	for (size_t i = bundle->first; i < bundle->first + bundle->count; i++)
		if (code_file_summary(file, i) &&
		    code_file_binary(file)->objects[i].format == FORMAT_HSA)
			return code_file_summary(file, i);
	return NULL;
}

void outcome_of_bundle(struct code_file *file, const struct bundle *bundle, const struct view *view,
		       const struct view_gpu *gpu, struct outcome *out)
{
	struct question q = { file, *view, *gpu };

	if (bundle->container == CONTAINER_EMBEDDED ||
	    bundle->container == CONTAINER_OFFLOAD_BINARY)
		view_without_hip(&q.view, &q.gpu);
	*out = choose_and_test(&q, bundle->first, bundle->count);
	if (q.view.without_hip && !out->absent)
		try_others(&q, bundle, out);
	out->kernels = find_kernels(file, bundle);
	out->registered = bundle->registered && bundle_is_for_hip(bundle);
	out->member = bundle->member;
}
