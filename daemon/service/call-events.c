#include "daemon/service/call-params.h"
#include "daemon/service/calls.h"
#include "daemon/store/event-log.h"
#include "proto/wire/params.h"

static int parse_filter(const struct inventory *inventory, const json_t *params,
			struct event_filter *filter, char address[PCI_ADDRESS_MAX],
			struct error *err)
{
	const json_t *gpu = params_get(params, "gpu");
	int r = params_get_range(params, &filter->since_ms, &filter->limit, err);

	filter->pci_address = gpu ? address : NULL;
	filter->after = 0;
	if (r == 0 && gpu)
		r = inventory_resolve_card(inventory, gpu, address, err);
	if (r == 0)
		r = params_get_count(params, "after", &filter->after, err);
	return r;
}

int call_events(const struct call_context *context, struct request *request, json_t **result,
		struct error *err)
{
	char address[PCI_ADDRESS_MAX];
	struct event_filter filter;

	if (!calls_has_begun_read(request)) {
		int r = parse_filter(publisher_inventory(context->publisher), request->params,
				     &filter, address, err);

		if (r < 0)
			return r;
		calls_begin_read(request, event_log_read(context->store, &filter));
	}
	return calls_finish_read(context, request, result, err);
}
