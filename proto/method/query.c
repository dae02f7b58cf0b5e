#include "proto/method/method.h"
#include "proto/model/selection.h"
#include "proto/model/where.h"
#include "proto/util/json.h"
#include "proto/util/text.h"
#include "proto/wire/params.h"

#include <errno.h>

#define INCLUDABLE "runtime driver healthy problems cpus other_agents links"

struct query {
	const struct inventory *inventory;
	struct where where;
	struct selection selection;
	json_t *included; /* the names in `include`, as a set */
};

static int add_included(const char *key, void *included, struct error *err)
{
	if (!text_has_word(INCLUDABLE, " ", key))
		return error_set(err, -EINVAL, "cannot include '%.64s'; there are: " INCLUDABLE,
				 key);
	json_put(included, key, json_true());
	return 0;
}

static json_t *list_gpus(const struct query *query)
{
	json_t *gpus = json_array();

	for (size_t i = 0; i < query->inventory->gpu_count; i++) {
		struct gpu_values values = { query->inventory->json, query->inventory->gpus[i].json,
					     NULL };

		if (where_holds(&query->where, &values))
			json_array_append_new(gpus,
					      query->selection.given
						      ? selection_apply(&query->selection, &values)
						      : json_incref((json_t *)values.gpu));
	}
	return gpus;
}

static json_t *make_result(const struct query *query)
{
	json_t *result = inventory_new_result(query->inventory), *value;
	const char *key;

	if (query->selection.given || !where_is_empty(&query->where))
		json_put(result, "filtered", json_true());
	json_object_foreach(query->inventory->json, key, value)
		if (query->selection.given ? json_object_get(query->included, key) != NULL
					   : strcmp(key, "gpus") && strcmp(key, "filtered"))
			json_object_set(result, key, value);
	json_put(result, "gpus", list_gpus(query));
	return result;
}

int method_query(const struct call *call, json_t **result, struct error *err)
{
	struct query query = { call->inventory, .included = json_object() };
	int r = where_init(&query.where, NULL, call->params, err);

	if (r == 0)
		r = selection_parse(&query.selection, NULL, call->params, err);
	if (r == 0)
		r = params_each_text(call->params, "include", add_included, query.included, err);
	if (r == 0)
		*result = make_result(&query);
	where_free(&query.where);
	json_decref(query.included);
	return r;
}
