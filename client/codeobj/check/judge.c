#include "client/codeobj/check/judge.h"

#include "client/codeobj/check/load.h"
#include "client/codeobj/commands.h"
#include "proto/util/json.h"

#include <sys/param.h>

#define KERNELS_IN_REASON 3

/* Of one bundle. */
struct outcome {
	enum verdict verdict;
	bool lost;	 /* nothing of it loads */
	size_t position; /* of the chosen code object, unless it is lost */
	unsigned int score;
};

struct trial {
	struct subject *subject;
	const struct view *view;
	const struct view_gpu *gpu;

	size_t bundles, lost_bundles, lost_kernels;
	json_t *lost_names;
	struct buffer chosen; /* a set of targets */
	/* The first bundle with the worst outcome. */
	struct outcome worst;
	size_t worst_bundle;
	struct buffer worst_reason;
	bool varied; /* other bundles have other reasons, so its cure may not be theirs */
};

/* Both stages, among the code objects from @first on. */
static struct outcome try_objects(const struct trial *trial, size_t first, size_t count,
				  struct buffer *reason)
{
	const struct binary *binary = &trial->subject->binary;
	const struct target *labels = trial->subject->labels + first;
	struct choice choice = match_choose(trial->view, trial->gpu, labels, count);
	struct outcome outcome = { choice.verdict, true, first + choice.target, choice.score };
	enum verdict later = VERDICT_YES;

	reason->len = 0;
	/* Bare bitcode may name no processor, and that is not what is wrong with it. */
	if (choice.verdict != VERDICT_NO ||
	    (!*labels->processor && count == 1 && !binary->objects[first].entry_id)) {
		const struct code_object *object = &binary->objects[outcome.position];
		struct attempt attempt = {
			.view = trial->view,
			.gpu = trial->gpu,
			.binary = binary,
			.bundle = &binary->bundles[object->bundle],
			.object = object,
			.summary = subject_summary(trial->subject, outcome.position),
		};

		later = attempt_load(&attempt, reason);
		outcome.lost = later == VERDICT_NO;
		if (later == VERDICT_YES)
			later = attempt_launch(&attempt, reason);
	}
	if (later == VERDICT_YES)
		match_explain(trial->view, trial->gpu, labels, count, choice, reason);
	outcome.verdict = MAX(outcome.verdict, later);
	return outcome;
}

/* HIP makes one choice. A program with images of its own, and OpenMP, can go on to others. */
static struct outcome try_bundle(const struct trial *trial, const struct bundle *bundle,
				 struct buffer *reason)
{
	struct outcome outcome = try_objects(trial, bundle->first, bundle->count, reason);

	if (outcome.verdict == VERDICT_YES || bundle_is_for_hip(bundle))
		return outcome;
	for (size_t i = bundle->first; i < bundle->first + bundle->count; i++) {
		struct outcome other = try_objects(trial, i, 1, reason);

		if (other.verdict == VERDICT_YES)
			return other;
	}
	return try_objects(trial, bundle->first, bundle->count, reason);
}

/* Every entry has the same kernels, but only a finished code object lists them. */
static void note_lost_kernels(struct trial *trial, const struct bundle *bundle)
{
	const struct summary *summary = NULL;

	for (size_t i = bundle->first; i < bundle->first + bundle->count; i++) {
		summary = subject_summary(trial->subject, i);
		if (trial->subject->binary.objects[i].format == FORMAT_HSA)
			break;
	}
	for (size_t i = 0; summary && i < summary->kernel_count; i++, trial->lost_kernels++)
		if (trial->lost_kernels < KERNELS_NAMED_MAX)
			json_array_append_new(trial->lost_names, json_text(summary->names[i]));
}

static int badness(struct outcome outcome)
{
	return (int)outcome.verdict + outcome.lost;
}

/* Returns whether the bundle is lost. */
static bool add_bundle(struct trial *trial, const struct bundle *bundle, size_t number)
{
	struct buffer reason = { 0 };
	struct outcome outcome = try_bundle(trial, bundle, &reason);

	if (!outcome.lost)
		target_set_add(&trial->chosen, &trial->subject->labels[outcome.position]);
	trial->varied |= trial->bundles &&
			 strcmp(buffer_text(&reason), buffer_text(&trial->worst_reason)) != 0;
	if (!trial->bundles++ || badness(outcome) > badness(trial->worst)) {
		buffer_free(&trial->worst_reason);
		trial->worst = outcome;
		trial->worst_bundle = number;
		trial->worst_reason = reason;
	} else {
		buffer_free(&reason);
	}
	trial->lost_bundles += outcome.lost;
	return outcome.lost;
}

/* Embedded images are the program's own alternatives, and count only if there is nothing else. */
static void add_bundles(struct trial *trial)
{
	const struct binary *binary = &trial->subject->binary;
	struct buffer lost = { 0 };

	for (size_t i = 0; i < binary->bundle_count; i++)
		if (binary->bundles[i].container != CONTAINER_EMBEDDED &&
		    add_bundle(trial, &binary->bundles[i], i))
			buffer_add(&lost, &i, sizeof(i));
	if (!trial->bundles)
		add_bundle(trial,
			   &(struct bundle){ CONTAINER_EMBEDDED, .count = binary->object_count },
			   0);
	if (trial->lost_bundles < trial->bundles)
		records_foreach(size_t, number, lost)
			note_lost_kernels(trial, &binary->bundles[*number]);
	buffer_free(&lost);
}

static void explain_loss(const struct trial *trial, struct buffer *out)
{
	size_t named = MIN(trial->lost_kernels, KERNELS_IN_REASON);

	if (!named) {
		buffer_puts(out, "; no kernel is known to be lost, but device variables may be");
		return;
	}
	buffer_printf(out, "; %zu kernel%s would be lost:", trial->lost_kernels,
		      plural(trial->lost_kernels));
	for (size_t i = 0; i < named; i++)
		buffer_printf(out, "%s %s", i ? "," : "",
			      json_string_value(json_array_get(trial->lost_names, i)));
	if (named < trial->lost_kernels)
		buffer_printf(out, " and %zu more", trial->lost_kernels - named);
}

static void explain(struct trial *trial, struct buffer *out)
{
	const char *member = trial->subject->binary.bundles[trial->worst_bundle].member;
	size_t loading = trial->bundles - trial->lost_bundles;
	char id[TARGET_ID_MAX];

	if (trial->bundles > 1 && trial->lost_bundles)
		buffer_printf(out, "%s%zu of %zu bundles would load; ", loading ? "partial: " : "",
			      loading, trial->bundles);
	if (trial->varied && trial->worst.verdict != VERDICT_YES)
		buffer_printf(out, "in bundle %zu%s%s, ", trial->worst_bundle,
			      member ? " from " : "", member ? member : "");
	buffer_puts(out, buffer_text(&trial->worst_reason));
	if (loading && trial->lost_bundles)
		explain_loss(trial, out);
	records_foreach(struct target, other, trial->chosen)
		if (trial->worst.verdict == VERDICT_YES &&
		    (const char *)other != trial->chosen.data)
			buffer_printf(out, "; some bundles use %s", target_format(other, id));
}

static void write_trial(struct trial *trial, struct buffer *out)
{
	const struct outcome *worst = &trial->worst;
	struct buffer reason = { 0 };
	char id[TARGET_ID_MAX];

	buffer_add_json_text_member(out, "verdict", verdict_name(worst->verdict));
	if (worst->verdict != VERDICT_NO) {
		unsigned int version = trial->subject->binary.objects[worst->position].version;

		buffer_add_json_text_member(
			out, "target_id",
			target_format(&trial->subject->labels[worst->position], id));
		if (version)
			buffer_add_json_uint_member(out, "version", version);
		if (worst->score)
			buffer_add_json_uint_member(out, "score", worst->score);
	}
	buffer_add_json_uint_member(out, "bundles", trial->bundles);
	buffer_add_json_uint_member(out, "lost_bundles", trial->lost_bundles);
	if (trial->lost_kernels) {
		buffer_add_json_uint_member(out, "lost_kernel_count", trial->lost_kernels);
		buffer_add_json_member(out, "lost_kernels", trial->lost_names);
	}
	explain(trial, &reason);
	buffer_add_json_text_member(out, "reason", buffer_text(&reason));
	buffer_free(&reason);
}

enum verdict judge_gpu(struct subject *subject, const struct view *view, const struct view_gpu *gpu,
		       struct buffer *out)
{
	const struct binary *binary = &subject->binary;
	struct trial trial = { subject, view, gpu, .lost_names = NULL };
	char id[TARGET_ID_MAX];

	buffer_add_json_text_member(out, "gpu_target_id", target_format(&gpu->target, id));
	if (*binary->unsupported.message || !binary->object_count) {
		buffer_add_json_text_member(out, "verdict", verdict_name(VERDICT_UNKNOWN));
		buffer_add_json_text_member(out, "reason",
					    *binary->unsupported.message
						    ? binary->unsupported.message
						    : no_code_text(binary));
		return VERDICT_UNKNOWN;
	}
	trial.lost_names = json_array();
	add_bundles(&trial);
	write_trial(&trial, out);
	json_decref(trial.lost_names);
	buffer_free(&trial.chosen);
	buffer_free(&trial.worst_reason);
	return trial.worst.verdict;
}
