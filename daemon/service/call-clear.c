#include "daemon/service/calls.h"
#include "proto/model/problem.h"
#include "proto/util/json.h"
#include "proto/util/text.h"
#include "proto/wire/params.h"

#include <errno.h>
#include <unistd.h>

static int add_code(const char *typed, void *codes, struct error *err)
{
	struct suggestion suggestion = { .typed = typed };

	for (const struct problem_kind *kind = problem_kinds; kind->code; kind++) {
		if (!strcasecmp(kind->code, typed) && !(kind->traits & IS_DAMAGE))
			return error_set(
				err, -EINVAL,
				"%s is not damage, and ends by itself once its cause has gone; "
				"gpuinfod.conf can lower its severity",
				kind->code);
		if (!strcasecmp(kind->code, typed))
			return json_array_append_new(codes, json_string(kind->code));
		if (kind->traits & IS_DAMAGE)
			suggestion_offer(&suggestion, kind->code);
	}
	return error_set(err, -EINVAL, "'%.64s' is no kind of damage%s; see gpuinfod(8)", typed,
			 suggestion_hint(&suggestion));
}

static int add_cards(const struct inventory *inventory, const json_t *gpus, json_t *addresses,
		     struct error *err)
{
	char address[PCI_ADDRESS_MAX];
	const json_t *gpu;
	size_t i;

	if (gpus && !json_is_array(gpus))
		return error_set(err, -EINVAL,
				 "'gpus' must be an array of indices or PCI addresses");
	json_array_foreach(gpus, i, gpu) {
		if (inventory_resolve_card(inventory, gpu, address, err) < 0)
			return -EINVAL;
		json_array_append_new(addresses, json_string(address));
	}
	return 0;
}

/* A list that was given chooses only what it has, even if it is empty. */
static bool is_chosen(const json_t *params, const char *key, const json_t *list, const char *value)
{
	return !params_get(params, key) || (value && json_has_text(list, value));
}

static json_t *choose_damage(const struct inventory *inventory, const json_t *params,
			     const json_t *codes, const json_t *addresses)
{
	json_t *chosen = json_array(), *problem;
	size_t i;

	json_array_foreach(inventory->problems, i, problem) {
		const char *code = json_get_text(problem, "code");

		if (problem_has_trait(code, IS_DAMAGE) && is_chosen(params, "codes", codes, code) &&
		    is_chosen(params, "gpus", addresses, json_get_text(problem, "pci_address")))
			json_array_append(chosen, problem);
	}
	return chosen;
}

int call_clear(const struct call_context *context, struct request *request, json_t **result,
	       struct error *err)
{
	const struct inventory *inventory = publisher_inventory(context->publisher);
	json_t *codes, *addresses, *cleared;
	int r;

	if (request->peer.uid != 0 && request->peer.uid != geteuid())
		return error_set(err, -EPERM, "only root and gpuinfod's own user may clear damage");
	/* Until then no new verdict is published, and the caller would find its damage standing. */
	if (!sampler_has_observed_all(context->sampler))
		return -EAGAIN;
	codes = json_array();
	addresses = json_array();
	r = params_each_text(request->params, "codes", add_code, codes, err);
	if (r == 0)
		r = add_cards(inventory, params_get(request->params, "gpus"), addresses, err);
	if (r == 0) {
		cleared = choose_damage(inventory, request->params, codes, addresses);
		context->clear(context->data, cleared, request->peer.uid);
		*result = inventory_new_result(publisher_inventory(context->publisher));
		json_put(*result, "cleared", cleared);
	}
	json_decref(codes);
	json_decref(addresses);
	return r;
}
