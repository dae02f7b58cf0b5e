#include "proto/method/method.h"
#include "proto/model/inventory-text.h"
#include "proto/model/where.h"
#include "proto/wire/params.h"

#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>

#define INCLUDABLE "runtime driver problems cpus other_agents links"

static int add_included(const char *key, void *included, struct error *err)
{
	if (!text_has_word(INCLUDABLE, " ", key))
		return error_set(err, -EINVAL, "cannot include '%.64s'; there are: " INCLUDABLE,
				 key);
	*(unsigned int *)included |=
		1U << (field_find(inventory_fields, key, strlen(key)) - inventory_fields);
	return 0;
}

static void write_included(const struct inventory *inventory, unsigned int included,
			   struct buffer *out)
{
	for (const struct field *field = inventory_fields; included; field++, included >>= 1)
		if (included & 1)
			buffer_add_json_member(out, field->key,
					       json_object_get(inventory->json, field->key));
}

static void write_gpu(const struct inventory *inventory, const struct gpu *gpu,
		      const struct selection *selection, struct buffer *out)
{
	if (!selection->given) {
		inventory_write_gpu(inventory, gpu, out);
		return;
	}
	buffer_add_json_comma(out);
	buffer_putc(out, '{');
	for (size_t i = 0; i < selection->count; i++)
		inventory_write_field(inventory, gpu, &selection->items[i], out);
	buffer_putc(out, '}');
}

static void write_result(const struct inventory *inventory, const struct where *where,
			 const struct selection *selection, unsigned int included,
			 struct buffer *out)
{
	inventory_write_head(inventory, out);
	if (selection->given || !where_is_empty(where))
		buffer_puts(out, ",\"filtered\":true");
	if (selection->given)
		write_included(inventory, included, out);
	else
		inventory_write_rest(inventory, out);
	buffer_puts(out, ",\"gpus\":[");
	for (size_t i = 0; i < inventory->gpu_count; i++)
		if (where_holds(where, inventory->gpus[i].json, NULL))
			write_gpu(inventory, &inventory->gpus[i], selection, out);
	buffer_puts(out, "]}");
}

int method_query(const struct call *call, struct buffer *out, struct error *err)
{
	struct selection selection;
	struct where where = { 0 };
	unsigned int included = 0;
	int r = where_parse(&where, call->params, err);

	if (r == 0)
		r = selection_parse(&selection, NULL, call->params, err);
	if (r == 0)
		r = params_each_text(call->params, "include", add_included, &included, err);
	if (r == 0)
		write_result(call->inventory, &where, &selection, included, out);
	where_free(&where);
	return r;
}
