#include "daemon/service/call-params.h"
#include "daemon/service/calls.h"

static int begin_read(const struct call_context *context, struct request *request,
		      struct error *err)
{
	struct job_filter filter;
	struct store_read *read;
	char id[JOB_ID_MAX];
	int r = params_get_job_id(request->params, "id", id, err);

	if (r == 0)
		r = params_get_range(request->params, &filter.since_ms, &filter.limit, err);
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
