#include "proto/rocm/verdict.h"

#include "proto/rocm/limits.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* All that a verdict can depend on in one GPU. It has no padding, so it compares as bytes. */
struct gpu_kind {
	struct target target, own_target;
	unsigned int known, hsa_known, usable, overridden;
	char generic_family[PROCESSOR_NAME_MAX];
	struct gpu_limits limits;
};

const char *verdict_name(enum verdict verdict)
{
	static const char *const names[] = { "yes", "unknown", "no" };

	return names[verdict];
}

/* Leaves out whatever follows the end of the processor's name. */
static void copy_target(struct target *to, const struct target *from)
{
	*to = (struct target){ .sramecc = from->sramecc, .xnack = from->xnack };
	memcpy(to->processor, from->processor, strlen(from->processor));
}

static void kind_of(const struct view_gpu *gpu, struct gpu_kind *out)
{
	const char *family = json_get_text(gpu->gpu->json, "generic_family");

	*out = (struct gpu_kind){
		.known = gpu->known,
		.hsa_known = gpu->hsa_known,
		.usable = gpu->gpu->usable,
		.overridden = gpu->overridden,
		.limits = gpu_limits(gpu->gpu),
	};
	copy_target(&out->target, &gpu->target);
	copy_target(&out->own_target, &gpu->gpu->target);
	if (family)
		memcpy(out->generic_family, family, strnlen(family, PROCESSOR_NAME_MAX));
}

static json_t *judge_kind(const struct view *view, const struct view_gpu *gpu, judge_fn *judge,
			  void *data, enum verdict *worst)
{
	json_t *members = json_object();
	char id[TARGET_ID_MAX];
	enum verdict verdict;

	json_put(members, "gpu_target_id", json_text(target_format(&gpu->target, id)));
	/* This holds the verdict's place, before the members that @judge adds. */
	json_put(members, "verdict", json_null());
	verdict = judge(view, gpu, members, data);
	json_put(members, "verdict", json_string(verdict_name(verdict)));
	*worst = MAX(*worst, verdict);
	return members;
}

enum verdict view_judge(const struct view *view, judge_fn *judge, void *data, json_t *result)
{
	json_t *runtime = runtime_describe(&view->runtime), *gpus = json_array();
	json_t *members_by_kind = json_array();
	struct gpu_kind *kinds = xcalloc(view->count, sizeof(*kinds));
	enum verdict worst = view->count ? VERDICT_YES : VERDICT_NO;

	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->count; gpu++) {
		size_t kind = 0, kind_count = json_array_size(members_by_kind);
		json_t *entry = view_new_entry(view, gpu);

		kind_of(gpu, &kinds[kind_count]);
		while (memcmp(&kinds[kind], &kinds[kind_count], sizeof(*kinds)) != 0)
			kind++;
		if (kind == kind_count)
			json_array_append_new(members_by_kind,
					      judge_kind(view, gpu, judge, data, &worst));
		json_object_update(entry, json_array_get(members_by_kind, kind));
		json_array_append_new(gpus, entry);
	}
	free(kinds);
	json_decref(members_by_kind);
	json_put(runtime, "policy",
		 json_string(view->job.policy == POLICY_RELAXED ? "relaxed" : "stock"));
	json_put(result, "runtime", runtime);
	json_put(result, "gpus", gpus);
	json_put(result, "reason", view->count ? NULL : json_text(view->why_empty.message));
	json_put(result, "verdict", json_string(verdict_name(worst)));
	return worst;
}

static void add_names(const json_t *names, struct buffer *out)
{
	const json_t *name;
	size_t i;

	buffer_putc(out, names ? '[' : '-');
	json_array_foreach(names, i, name)
		buffer_add(out, json_string_value(name), json_string_length(name) + 1);
}

void view_add_fingerprint(const struct view *view, struct buffer *out)
{
	const struct runtime *runtime = &view->runtime;
	const char *node_release = json_get_text(runtime->node, "rocm_release");

	buffer_printf(out, "%d %u %u %d %d %d %d %zu %zu %zu %s %s", runtime->source,
		      runtime->release, runtime->code_object_versions, runtime->generic_targets,
		      runtime->spirv, runtime->kpack, view->xnack_switchable, view->count,
		      view->visible_count, view->opened_count, node_release ? node_release : "",
		      view->count ? "" : view->why_empty.message);
	add_names(runtime->processors, out);
	add_names(runtime->hip_processors, out);
	add_names(json_object_get(runtime->node, "processors"), out);
	for (const struct view_gpu *gpu = view->gpus; gpu < view->gpus + view->count; gpu++) {
		struct gpu_kind kind;

		kind_of(gpu, &kind);
		buffer_add(out, &kind, sizeof(kind));
		buffer_printf(out, "%u %u", gpu->gpu->index, gpu->rocr_index);
	}
	for (size_t i = 0; i < view->opened_count; i++)
		buffer_printf(out, " %u %s", view->opened[i].rocr_index,
			      view->opened[i].gpu->target.processor);
}
