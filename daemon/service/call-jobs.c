#include "daemon/service/call-params.h"
#include "daemon/service/calls.h"
#include "proto/wire/params.h"

/* An index stands for one partition, and an address for the whole card, even one that is gone. */
static int parse_gpu(const struct inventory *inventory, const json_t *gpu,
		     struct job_filter *filter, struct error *err)
{
	int r = gpu ? inventory_resolve_card(inventory, gpu, filter->card, err) : 0;

	if (r == 0 && json_is_integer(gpu))
		filter->partition =
			json_object_get(inventory->gpus[json_integer_value(gpu)].json, "partition");
	return r;
}

static int begin_read(const struct call_context *context, struct request *request,
		      struct error *err)
{
	struct job_filter filter = { 0 };
	struct store_read *read;
	char id[JOB_ID_MAX];
	int r = params_get_job_id(request->params, "id", id, err);

	if (r == 0)
		r = params_get_range(request->params, &filter.since_ms, &filter.limit, err);
	if (r == 0)
		r = parse_gpu(publisher_inventory(context->publisher),
			      params_get(request->params, "gpu"), &filter, err);
	if (r == 0)
		r = calls_await_permission(context, request, &filter.permission, err);
	if (r < 0)
		return r;
	filter.id = *id ? id : NULL;
	r = tracker_read_jobs(context->tracker, &filter, &read, err);
	if (r == 0)
		calls_begin_read(request, read);
	return r;
}

int call_jobs(const struct call_context *context, struct request *request, json_t **result,
	      struct error *err)
{
	int r = calls_has_begun_read(request) ? 0 : begin_read(context, request, err);

	return r < 0 ? r : calls_finish_read(context, request, result, err);
}
