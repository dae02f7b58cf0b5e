#include "daemon/service/call-params.h"
#include "daemon/service/calls.h"
#include "proto/util/json.h"
#include "proto/wire/params.h"

#include <errno.h>

struct process_filter {
	json_int_t index;	    /* of one GPU, or -1 */
	char card[PCI_ADDRESS_MAX]; /* or empty */
	char job[JOB_ID_MAX];	    /* or empty */
	bool summary;
};

static int parse_gpu(const struct inventory *inventory, const json_t *gpu,
		     struct process_filter *filter, struct error *err)
{
	int r;

	if (json_is_integer(gpu)) {
		filter->index = json_integer_value(gpu);
		if (filter->index < 0 || filter->index >= (json_int_t)inventory->gpu_count)
			return error_set(err, -EINVAL, "there is no GPU %lld", filter->index);
		return 0;
	}
	r = inventory_resolve_card(inventory, gpu, filter->card, err);
	for (size_t i = 0; r == 0 && i < inventory->gpu_count; i++)
		if (json_is(inventory->gpus[i].json, "pci_address", filter->card))
			return 0;
	return r < 0 ? r : error_set(err, -EINVAL, "there is no GPU at %s", filter->card);
}

static int parse_filter(const struct inventory *inventory, const json_t *params,
			struct process_filter *filter, struct error *err)
{
	const json_t *gpu = params_get(params, "gpu");
	int r;

	*filter = (struct process_filter){ .index = -1 };
	r = params_get_bool(params, "summary", &filter->summary, err);
	if (r == 0)
		r = params_get_job_id(params, "job", filter->job, err);
	if (r == 0 && gpu)
		r = parse_gpu(inventory, gpu, filter, err);
	return r;
}

static bool gpu_is_wanted(const struct process_filter *filter, const json_t *gpu)
{
	return (filter->index < 0 || json_get_int(gpu, "index", -1) == filter->index) &&
	       (!*filter->card || json_is(gpu, "pci_address", filter->card));
}

static bool job_is_wanted(const struct process_filter *filter, const json_t *job)
{
	return !*filter->job || job_id_matches(json_get_text(job, "kind"), json_get_text(job, "id"),
					       json_get_text(job, "sluid"), filter->job);
}

/* A new reference to @process with only the wanted GPUs, or NULL if it is on none of them. */
static json_t *keep_wanted_gpus(const struct process_filter *filter, json_t *process)
{
	json_t *gpus, *gpu, *copy = NULL;
	size_t i;

	if (filter->index < 0 && !*filter->card)
		return json_incref(process);
	gpus = json_array();
	json_array_foreach(json_object_get(process, "gpus"), i, gpu)
		if (gpu_is_wanted(filter, gpu))
			json_array_append(gpus, gpu);
	if (json_array_size(gpus)) {
		copy = json_copy(process);
		json_object_set(copy, "gpus", gpus);
	}
	json_decref(gpus);
	return copy;
}

/* Also counts the processes that could belong to any job, for all that the caller is told. */
static json_t *select_processes(const struct process_filter *filter, const json_t *processes,
				json_int_t *hidden)
{
	json_t *selected = json_array(), *process;
	size_t i;

	json_array_foreach(processes, i, process) {
		json_t *kept = keep_wanted_gpus(filter, process);

		*hidden += kept && !json_object_get(kept, "uid") && !json_get_bool(kept, "ended");
		if (kept && job_is_wanted(filter, json_object_get(kept, "job")))
			json_array_append(selected, kept);
		json_decref(kept);
	}
	return selected;
}

static void add_to_count(json_t *object, const char *key, json_int_t amount)
{
	json_put(object, key, json_integer(json_get_int(object, key, 0) + amount));
}

/* The entry for @job in the array @jobs, which is added if it is not there. */
static json_t *find_job(json_t *jobs, const json_t *job)
{
	json_t *entry;
	size_t i;

	json_array_foreach(jobs, i, entry)
		if (json_is(entry, "id", json_get_text(job, "id")) &&
		    json_is(entry, "kind", json_get_text(job, "kind")))
			return entry;
	entry = json_copy((json_t *)job);
	json_array_append_new(jobs, entry);
	return entry;
}

static void count_process(json_t *by_index, const json_t *process)
{
	const json_t *job = json_object_get(process, "job"), *use;
	size_t i;

	json_array_foreach(json_object_get(process, "gpus"), i, use) {
		json_t *gpu = json_array_get(by_index, (size_t)json_get_int(use, "index", 0));
		json_t *entry = job ? find_job(json_object_get(gpu, "jobs"), job) : NULL;

		add_to_count(gpu, "processes", 1);
		if (entry && json_object_get(use, "vram_bytes"))
			add_to_count(entry, "vram_bytes", json_get_int(use, "vram_bytes", 0));
	}
}

static json_t *summarise(const struct inventory *inventory, const struct process_filter *filter,
			 const json_t *processes)
{
	json_t *gpus = json_array(), *process;
	size_t i;

	for (i = 0; i < inventory->gpu_count; i++)
		json_array_append_new(
			gpus, json_pack("{sI sO* si s[]}", "index", (json_int_t)i, "pci_address",
					json_object_get(inventory->gpus[i].json, "pci_address"),
					"processes", 0, "jobs"));
	json_array_foreach(processes, i, process)
		count_process(gpus, process);
	for (i = inventory->gpu_count; i--;)
		if (!gpu_is_wanted(filter, json_array_get(gpus, i)))
			json_array_remove(gpus, i);
	return gpus;
}

static json_t *make_result(const struct inventory *inventory, const struct process_filter *filter,
			   const json_t *processes)
{
	json_int_t hidden = 0;
	json_t *selected = select_processes(filter, processes, &hidden);
	json_t *result = inventory_new_result(inventory);

	if (filter->summary)
		json_put(result, "gpus", summarise(inventory, filter, selected));
	else
		json_object_set(result, "processes", selected);
	json_put(result, "hidden", json_integer(hidden));
	json_decref(selected);
	return result;
}

int call_processes(const struct call_context *context, struct request *request, json_t **result,
		   struct error *err)
{
	const struct inventory *inventory = publisher_inventory(context->publisher);
	const struct permission *permission;
	struct process_filter filter;
	const json_t *processes;
	json_t *known;
	int r = parse_filter(inventory, request->params, &filter, err), looked_up;

	if (r < 0)
		return r;
	/* Both are started before either is waited for. */
	looked_up = calls_await_permission(context, request, &permission, err);
	r = calls_await_processes(context, request, filter.summary, &processes, err);
	if (r < 0 || looked_up < 0)
		return r < 0 ? r : looked_up;
	known = permission_filter_processes(permission, processes);
	*result = make_result(inventory, &filter, known);
	json_decref(known);
	return 0;
}
