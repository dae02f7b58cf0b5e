/* Terms of `where`, one to a line. */
#include "fuzz.h"
#include "node.h"

#include "proto/model/where.h"
#include "proto/util/alloc.h"

/* A bit for each GPU for which @terms hold, or -1 if they are refused. Takes their reference. */
static int select_gpus(json_t *terms)
{
	const struct inventory *inventory = fixed_inventory();
	json_t *params = json_pack("{so}", "where", terms);
	struct where where;
	struct error err = { "" };
	int r = where_init(&where, status_fields, params, &err), selected = 0;

	assert(r == 0 || ((r == -EINVAL || r == -E2BIG) && *err.message));
	for (size_t i = 0; r == 0 && i < inventory->gpu_count; i++) {
		const struct gpu *gpu = &inventory->gpus[i];
		struct gpu_values values = { inventory->json, gpu->json,
					     fixed_readings(NULL, gpu) };

		selected |= where_holds(&where, &values) << i;
	}
	where_free(&where);
	json_decref(params);
	return r < 0 ? -1 : selected;
}

/* Where @term has "!=", the same term with "==" selects exactly the other GPUs. */
static void check_negation(char *term, int selected, int all)
{
	char *sign = term + strcspn(term, "=!<>");

	if (selected < 0 || *sign != '!')
		return;
	*sign = '=';
	assert(select_gpus(json_text(term)) == (all & ~selected));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	int all = (1 << fixed_inventory()->gpu_count) - 1, common = all, together;
	char *text = xstrndup((const char *)data, size), *rest = text, *term;
	json_t *terms = json_array();

	while ((term = strsep(&rest, "\n"))) {
		int selected = select_gpus(json_text(term));

		json_array_append_new(terms, json_text(term));
		common = common < 0 || selected < 0 ? -1 : common & selected;
		check_negation(term, selected, all);
	}
	/* Terms that pass one by one may together be past a limit. */
	together = select_gpus(terms);
	assert(together == common || together == -1);
	free(text);
	return 0;
}
