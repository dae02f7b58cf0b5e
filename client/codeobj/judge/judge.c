#include "client/codeobj/judge/judge.h"

#include "client/codeobj/judge/outcome.h"
#include "proto/rocm/target-list.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>
#include <sys/param.h>

#define KERNELS_IN_REASON 3

/* The outcomes of a file's bundles, added up. */
struct tally {
	struct judgement *judgement;
	size_t unneeded_bundles;
	struct buffer chosen; /* a set of targets */
	/* The first bundle with the worst outcome. */
	struct outcome worst;
	size_t worst_number;
	bool varied; /* other bundles have other reasons, so its cure may not be theirs */
};

static int badness(const struct outcome *outcome)
{
	return (int)outcome->finding.verdict + outcome->lost;
}

/* A program registers all of its bundles, but needs one only to launch a kernel. */
static bool is_unneeded(const struct view *view, const struct view_gpu *gpu,
			const struct outcome *outcome)
{
	return outcome->lost && outcome->registered && outcome->kernels &&
	       !outcome->kernels->kernel_count && gpu->known == SUPPORT_YES &&
	       !outcome->finding.cures.unset_override &&
	       runtime_is_since(&view->runtime, SEPARATE_BUNDLES_RELEASE);
}

static void add_lost_kernels(struct judgement *judgement, const struct summary *summary)
{
	for (size_t i = 0; i < MIN(summary->kernel_count, KERNELS_NAMED_MAX); i++)
		if (json_array_size(judgement->lost_kernels) < KERNELS_NAMED_MAX)
			json_array_append_new(judgement->lost_kernels,
					      json_text(summary->names[i]));
	judgement->lost_kernel_count += summary->kernel_count;
}

/* Takes the outcome's reason. */
static void add_outcome(struct tally *tally, struct outcome *outcome, size_t number)
{
	struct judgement *judgement = tally->judgement;
	struct buffer *reason = &outcome->finding.reason, *worst = &tally->worst.finding.reason;

	if (!outcome->lost && *outcome->label.processor)
		target_set_add(&tally->chosen, &outcome->label);
	if (outcome->lost && outcome->kernels)
		add_lost_kernels(judgement, outcome->kernels);
	judgement->lost_bundles += outcome->lost;
	if (outcome->lost && outcome->absent)
		judgement->absent_bundles++;
	else
		judgement->present_verdict =
			MAX(judgement->present_verdict, outcome->finding.verdict);
	tally->varied |= judgement->bundles && strcmp(buffer_text(reason), buffer_text(worst)) != 0;
	if (judgement->bundles++ && badness(outcome) <= badness(&tally->worst)) {
		buffer_free(reason);
		return;
	}
	buffer_free(worst);
	tally->worst = *outcome;
	tally->worst_number = number;
}

static void add_if_needed(struct tally *tally, const struct view *view, const struct view_gpu *gpu,
			  struct outcome *outcome, size_t number)
{
	if (!is_unneeded(view, gpu, outcome)) {
		add_outcome(tally, outcome, number);
		return;
	}
	tally->unneeded_bundles++;
	buffer_free(&outcome->finding.reason);
}

static void add_kpack_bundles(struct tally *tally, struct code_file *file, const struct view *view,
			      const struct view_gpu *gpu)
{
	size_t count = code_file_binary(file)->kpack.bundle_count;
	struct outcome *outcomes = xcalloc(count, sizeof(*outcomes));

	tally->judgement->needs_device_package = !outcomes_from_kpack(file, view, gpu, outcomes);
	for (size_t i = 0; i < count; i++)
		add_if_needed(tally, view, gpu, &outcomes[i], i);
	free(outcomes);
}

/* Embedded images are the program's own alternatives, and count only if there is nothing else. */
static void add_bundles(struct tally *tally, struct code_file *file, const struct view *view,
			const struct view_gpu *gpu)
{
	const struct binary *binary = code_file_binary(file);
	const struct bundle embedded = { CONTAINER_EMBEDDED, .count = binary->object_count };
	struct outcome outcome;

	if (binary->uses_kpack)
		add_kpack_bundles(tally, file, view, gpu);
	for (size_t i = 0; i < binary->bundle_count; i++) {
		if (binary->bundles[i].container == CONTAINER_EMBEDDED)
			continue;
		outcome_of_bundle(file, &binary->bundles[i], view, gpu, &outcome);
		add_if_needed(tally, view, gpu, &outcome, i);
	}
	if (tally->judgement->bundles || tally->unneeded_bundles)
		return;
	outcome_of_bundle(file, &embedded, view, gpu, &outcome);
	add_outcome(tally, &outcome, 0);
}

static void explain_loss(const struct judgement *judgement, struct buffer *out)
{
	size_t lost = judgement->lost_kernel_count, named = MIN(lost, KERNELS_IN_REASON);

	if (!named) {
		buffer_puts(out, "; no kernel is known to be lost, but device variables may be");
		return;
	}
	buffer_printf(out, "; %zu kernel%s would be lost:", lost, lost == 1 ? "" : "s");
	for (size_t i = 0; i < named; i++)
		buffer_printf(out, "%s %s", i ? "," : "",
			      json_string_value(json_array_get(judgement->lost_kernels, i)));
	if (named < lost)
		buffer_printf(out, " and %zu more", lost - named);
}

static void explain(struct tally *tally, struct buffer *out)
{
	const struct judgement *judgement = tally->judgement;
	const char *member = tally->worst.member;
	size_t loading = judgement->bundles - judgement->lost_bundles;
	char id[TARGET_ID_MAX];

	if (judgement->bundles > 1 && judgement->lost_bundles)
		buffer_printf(out, "%s%zu of %zu bundles would load; ", loading ? "partial: " : "",
			      loading, judgement->bundles);
	if (tally->varied && judgement->verdict != VERDICT_YES)
		buffer_printf(out, "in bundle %zu%s%s, ", tally->worst_number,
			      member ? " from " : "", member ? member : "");
	buffer_puts(out, buffer_text(&tally->worst.finding.reason));
	if (loading && judgement->lost_bundles)
		explain_loss(judgement, out);
	if (judgement->verdict != VERDICT_YES)
		return;
	records_foreach(struct target, other, tally->chosen)
		if (!target_equal(other, &judgement->target))
			buffer_printf(out, "; some bundles use %s", target_format(other, id));
	if (tally->unneeded_bundles)
		buffer_printf(out, "; of its bundles without kernels, %zu would not load",
			      tally->unneeded_bundles);
}

static void finish(struct tally *tally)
{
	struct judgement *judgement = tally->judgement;
	const struct outcome *worst = &tally->worst;

	judgement->verdict = worst->finding.verdict;
	judgement->cures = worst->finding.cures;
	if (judgement->verdict != VERDICT_NO) {
		judgement->target = worst->label;
		judgement->version = worst->version;
		judgement->score = worst->score;
	}
	if (judgement->lost_bundles == judgement->bundles) {
		judgement->lost_kernel_count = 0;
		json_array_clear(judgement->lost_kernels);
	}
	judgement->no_code = !judgement->bundles;
	if (judgement->no_code)
		buffer_puts(&judgement->reason, "its GPU code has no kernels, so it need not load");
	else
		explain(tally, &judgement->reason);
}

/* Why there is nothing to judge, or NULL. */
static const char *find_obstacle(struct code_file *file, const struct view *view, bool *no_code)
{
	const struct binary *binary = code_file_binary(file);

	if (*binary->unsupported.message)
		return binary->unsupported.message;
	if (binary->uses_kpack && !code_file_has_opener(file))
		return "its GPU code is kept in kpack archives, which were not looked for";
	*no_code = !binary->object_count && !binary->uses_kpack;
	if (*no_code)
		return no_code_text(binary);
	return view->runtime.source == RUNTIME_NONE ? NO_RUNTIME_REASON : NULL;
}

void judge_file(struct code_file *file, const struct view *view, const struct view_gpu *gpu,
		struct judgement *out)
{
	struct tally tally = { .judgement = out };
	const char *obstacle;

	*out = (struct judgement){ .verdict = VERDICT_UNKNOWN, .lost_kernels = json_array() };
	obstacle = find_obstacle(file, view, &out->no_code);
	if (obstacle) {
		buffer_puts(&out->reason, obstacle);
		return;
	}
	add_bundles(&tally, file, view, gpu);
	finish(&tally);
	buffer_free(&tally.chosen);
	buffer_free(&tally.worst.finding.reason);
}

void judgement_free(struct judgement *judgement)
{
	buffer_free(&judgement->reason);
	json_decref(judgement->lost_kernels);
}

static json_t *count_if(bool given, size_t count)
{
	return given ? json_integer((json_int_t)count) : NULL;
}

void judgement_to_json(const struct judgement *judgement, json_t *members)
{
	struct buffer reason = { 0 };
	char id[TARGET_ID_MAX];

	if (*judgement->target.processor)
		json_put(members, "target_id", json_text(target_format(&judgement->target, id)));
	json_put(members, "version", count_if(judgement->version, judgement->version));
	json_put(members, "score", count_if(judgement->score, judgement->score));
	json_put(members, "bundles", count_if(judgement->bundles, judgement->bundles));
	json_put(members, "lost_bundles", count_if(judgement->bundles, judgement->lost_bundles));
	if (judgement->lost_kernel_count) {
		json_put(members, "lost_kernel_count",
			 count_if(true, judgement->lost_kernel_count));
		json_put(members, "lost_kernels", json_incref(judgement->lost_kernels));
	}
	buffer_add(&reason, judgement->reason.data, judgement->reason.len);
	cures_explain(&judgement->cures, &reason);
	json_put(members, "reason", json_text(buffer_text(&reason)));
	buffer_free(&reason);
}
