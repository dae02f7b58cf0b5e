#include "client/codeobj/check/part-report.h"

#include "client/codeobj/program/name.h"
#include "client/common/paragraph.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <stdlib.h>

struct part_report {
	json_t *parts;
	json_t *seen; /* the set of all verdicts, each as its part's position and its text */
};

static json_t *list_files(const struct part *part)
{
	json_t *files = json_array();

	records_foreach(struct loaded, loaded, part->files)
		json_array_append_new(files, json_text(loaded->entry->path));
	return files;
}

static json_t *describe(const struct part *part)
{
	json_t *json = json_object();

	json_put(json, "path", json_text(part->path));
	json_put(json, "kind", json_string(part_kind_name(part->kind)));
	if (part->component && !component_has(part->component, IS_RUNTIME))
		json_put(json, "component", json_string(part->component->name));
	json_put(json, "optional", json_boolean(part->if_optional));
	if (part->kind == PART_CODE && part->files.len > sizeof(struct loaded))
		json_put(json, "files", list_files(part));
	json_put(json, "reason", part->reason ? json_text(part->reason) : NULL);
	json_put(json, "verdicts", part_has_kernels(part) ? json_array() : NULL);
	return json;
}

struct part_report *part_report_new(const struct program *program)
{
	struct part_report *report = xmalloc(sizeof(*report));

	*report = (struct part_report){ json_array(), json_object() };
	parts_foreach(part, program_parts(program))
		json_array_append_new(report->parts, describe(part));
	return report;
}

void part_report_add(struct part_report *report, size_t position,
		     const struct gpu_question *question, const struct part_verdict *verdict)
{
	json_t *verdicts = json_object_get(json_array_get(report->parts, position), "verdicts"),
	       *json;
	unsigned int release = question->view->runtime.release;
	struct judgement judgement = verdict->judgement;
	struct buffer key = { 0 };
	char id[TARGET_ID_MAX];

	if (!verdicts)
		return;
	json = json_object();
	json_put(json, "gpu_target_id", json_text(target_format(&question->gpu->target, id)));
	json_put(json, "rocm_release",
		 release ? json_sprintf(RELEASE_FORMAT, RELEASE_PARTS(release)) : NULL);
	json_put(json, "verdict", json_string(verdict_name(judgement.verdict)));
	/* A cure for one part may not suit the others, so only the whole program gets any. */
	judgement.cures = (struct cures){ 0 };
	judgement_to_json(&judgement, json);
	buffer_add_uint(&key, position);
	buffer_add_json(&key, json);
	if (name_set_add(report->seen, buffer_text(&key)))
		json_array_append(verdicts, json);
	json_decref(json);
	buffer_free(&key);
}

json_t *part_report_finish(struct part_report *report)
{
	json_t *parts = report->parts;

	json_decref(report->seen);
	free(report);
	return parts;
}

static void print_verdict(const json_t *verdict, struct buffer *out)
{
	const char *release = json_get_text(verdict, "rocm_release");
	struct buffer line = { 0 };

	buffer_printf(&line, "%s%s%s: %s: %s", json_get_text(verdict, "gpu_target_id"),
		      release ? " with ROCm " : "", release ? release : "",
		      json_get_text(verdict, "verdict"), json_get_text(verdict, "reason"));
	paragraph_add(out, "    ", buffer_text(&line), 8);
	buffer_free(&line);
}

void part_report_print(const json_t *parts, struct buffer *out)
{
	const json_t *part, *verdict;
	size_t i, n;

	buffer_puts(out, json_array_size(parts) ? "\nParts:\n" : "");
	json_array_foreach(parts, i, part) {
		buffer_puts(out, "  ");
		text_add_printable(out, json_get_text(part, "path"));
		buffer_puts(out, json_is(part, "kind", "no_code")  ? " (no GPU code)"
				 : json_get_bool(part, "optional") ? " (optional)"
								   : "");
		buffer_putc(out, '\n');
		if (json_get_text(part, "reason"))
			paragraph_add(out, "    ", json_get_text(part, "reason"), 8);
		json_array_foreach(json_object_get(part, "verdicts"), n, verdict)
			print_verdict(verdict, out);
	}
}
