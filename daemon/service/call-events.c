#include "daemon/service/calls.h"
#include "daemon/store/event-log.h"
#include "proto/util/times.h"
#include "proto/wire/params.h"

#include <errno.h>

#define LIMIT_DEFAULT 1000
#define LIMIT_MAX 10000

static int parse_filter(const struct inventory *inventory, const json_t *params,
			struct event_filter *filter, char address[PCI_ADDRESS_MAX],
			struct error *err)
{
	const json_t *gpu = params_get(params, "gpu");
	const char *since = NULL;
	int r = params_get_text(params, "since", &since, err);

	*filter = (struct event_filter){ INT64_MIN, gpu ? address : NULL, 0, LIMIT_DEFAULT };
	if (r == 0 && since)
		r = time_parse(since, time_now_ms(), &filter->since_ms, err);
	if (r == 0 && gpu)
		r = inventory_resolve_card(inventory, gpu, address, err);
	if (r == 0)
		r = params_get_count(params, "after", &filter->after, err);
	if (r == 0)
		r = params_get_count(params, "limit", &filter->limit, err);
	if (r == 0 && filter->limit > LIMIT_MAX)
		r = error_set(err, -E2BIG, "'limit' is at most %d", LIMIT_MAX);
	return r;
}

int call_events(const struct call_context *context, struct request *request, json_t **result,
		struct error *err)
{
	char address[PCI_ADDRESS_MAX];
	struct event_filter filter;

	if (!request->state) {
		int r = parse_filter(publisher_inventory(context->publisher), request->params,
				     &filter, address, err);

		if (r < 0)
			return r;
		calls_begin_read(request, event_log_read(context->store, &filter));
	}
	return calls_finish_read(context, request, result, err);
}
