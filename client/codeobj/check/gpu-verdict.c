#include "client/codeobj/check/gpu-verdict.h"

#include "client/codeobj/check/advice.h"
#include "proto/util/json.h"

#include <sys/param.h>

#define NAMES_MAX 3

/* Adds "a, b, c and 4 more". */
static void add_names(const json_t *names, struct buffer *out)
{
	size_t count = json_array_size(names);

	for (size_t i = 0; i < MIN(count, NAMES_MAX); i++)
		buffer_printf(out, "%s%s", i ? ", " : "",
			      json_string_value(json_array_get(names, i)));
	if (count > NAMES_MAX)
		buffer_printf(out, " and %zu more", count - NAMES_MAX);
}

/* @findings has the names of the parts for each reason. */
static void add_finding(json_t *findings, const struct part_verdict *verdict, const char *remark)
{
	const struct buffer *reason = &verdict->judgement.reason;
	struct buffer text = { 0 };

	buffer_add(&text, reason->data, reason->len);
	if (remark)
		buffer_printf(&text, "; %s", remark);
	if (!json_object_get(findings, buffer_text(&text)))
		json_object_set_new_nocheck(findings, text.data, json_array());
	json_array_append_new(json_object_get(findings, text.data),
			      json_text(part_name(verdict->part)));
	buffer_free(&text);
}

/* Returns an array with a line for each reason, or NULL if there is none. Takes @findings. */
static json_t *to_lines(json_t *findings)
{
	json_t *lines = json_object_size(findings) ? json_array() : NULL, *names;
	struct buffer line = { 0 };
	size_t left_out = 0;
	const char *reason;

	json_object_foreach(findings, reason, names) {
		if (json_array_size(lines) == FINDINGS_MAX) {
			left_out += json_array_size(names);
			continue;
		}
		line.len = 0;
		add_names(names, &line);
		buffer_printf(&line, ": %s", reason);
		json_array_append_new(lines, json_text(buffer_text(&line)));
	}
	if (left_out)
		json_array_append_new(lines,
				      json_sprintf("and %zu more, which --long lists", left_out));
	buffer_free(&line);
	json_decref(findings);
	return lines;
}

static json_t *list_causes(const struct buffer *deciding)
{
	json_t *findings = json_object();

	for (enum verdict verdict = VERDICT_NO; verdict > VERDICT_YES; verdict--)
		records_foreach(struct part_verdict, one, *deciding)
			if (one->judgement.verdict == verdict)
				add_finding(findings, one, NULL);
	return to_lines(findings);
}

static bool has_kernels(const struct part_verdict *verdict)
{
	return part_has_kernels(verdict->part) && !verdict->judgement.no_code;
}

/* Parts that are optional decide if there is no other GPU code. Returns the notes on the rest. */
static json_t *sort_out(const struct buffer *verdicts, struct buffer *deciding)
{
	json_t *notes = json_object();
	bool has_required = false;

	records_foreach(struct part_verdict, one, *verdicts)
		has_required |= has_kernels(one) && !one->if_optional;
	records_foreach(struct part_verdict, one, *verdicts) {
		bool decides = !one->if_optional || !has_required;

		if (one->judgement.no_code)
			continue;
		if (decides)
			buffer_add(deciding, one, sizeof(*one));
		if (one->is_remarkable ? one->judgement.verdict == VERDICT_YES || !decides
				       : one->judgement.verdict != VERDICT_YES && !decides)
			add_finding(notes, one, decides ? NULL : one->if_optional);
	}
	return to_lines(notes);
}

/* The first part with the worst verdict, with the bundles of all. Its buffers are borrowed. */
static struct judgement sum_up(const struct buffer *deciding)
{
	struct judgement whole = ((const struct part_verdict *)deciding->data)->judgement;
	size_t bundles = 0, lost_bundles = 0;

	records_foreach(struct part_verdict, one, *deciding) {
		if (one->judgement.verdict > whole.verdict)
			whole = one->judgement;
		bundles += one->judgement.bundles;
		lost_bundles += one->judgement.lost_bundles;
	}
	whole.bundles = bundles;
	whole.lost_bundles = lost_bundles;
	return whole;
}

static void explain_yes(const struct buffer *deciding, struct buffer *out)
{
	const struct part_verdict *first = (const struct part_verdict *)deciding->data;
	json_t *names = json_array();

	records_foreach(struct part_verdict, one, *deciding)
		json_array_append_new(names, json_text(part_name(one->part)));
	buffer_puts(out, json_array_size(names) > 1 ? "there is code for it in " : "");
	add_names(names, out);
	if (json_array_size(names) == 1)
		buffer_printf(out, ": %.*s", (int)first->judgement.reason.len,
			      first->judgement.reason.data);
	json_decref(names);
}

/* A file that decides alone needs no name, so its reason and its cures make one sentence. */
static void explain(const struct gpu_question *question, const struct buffer *deciding,
		    json_t *members)
{
	const struct part_verdict *first = (const struct part_verdict *)deciding->data;
	bool alone = deciding->len == sizeof(*first) &&
		     first->part == program_own_part(question->program);
	json_t *causes = alone ? NULL : list_causes(deciding), *cause;
	struct buffer reason = { 0 }, cures = { 0 };
	size_t i;

	if (alone)
		buffer_add(&reason, first->judgement.reason.data, first->judgement.reason.len);
	else if (!causes)
		explain_yes(deciding, &reason);
	json_array_foreach(causes, i, cause)
		buffer_printf(&reason, "%s%s", i ? "; " : "", json_string_value(cause));
	advice_add(question, deciding, &cures);
	if (cures.len)
		buffer_puts(cure_clause(&reason), buffer_text(&cures));
	json_put(members, "reason", json_text(buffer_text(&reason)));
	json_put(members, "causes", causes);
	json_put(members, "cure", cures.len ? json_text(buffer_text(&cures)) : NULL);
	buffer_free(&reason);
	buffer_free(&cures);
}

/* A file whose bundles have no kernels loads, but a program's code may still be elsewhere. */
static enum verdict judge_empty(const struct gpu_question *question, const struct buffer *verdicts,
				json_t *members)
{
	const struct part_verdict *first = (const struct part_verdict *)verdicts->data;
	struct buffer reason = { 0 };

	if (first && first->part == program_own_part(question->program) &&
	    first->part->kind == PART_CODE) {
		judgement_to_json(&first->judgement, members);
		return first->judgement.verdict;
	}
	program_explain_empty(question->program, &reason);
	json_put(members, "reason", json_text(buffer_text(&reason)));
	buffer_free(&reason);
	return VERDICT_UNKNOWN;
}

enum verdict gpu_verdict(const struct gpu_question *question, const struct buffer *verdicts,
			 json_t *members)
{
	struct buffer deciding = { 0 };
	json_t *notes = sort_out(verdicts, &deciding);
	struct judgement whole;

	if (deciding.len) {
		whole = sum_up(&deciding);
		judgement_to_json(&whole, members);
		explain(question, &deciding, members);
	} else {
		whole.verdict = judge_empty(question, verdicts, members);
	}
	json_put(members, "notes", notes);
	buffer_free(&deciding);
	return whole.verdict;
}
