#include "proto/model/inventory-text.h"

#include "proto/util/alloc.h"
#include "proto/util/json.h"

#include <stdlib.h>

struct span {
	uint32_t start, end;
};

struct gpu_spans {
	struct span whole;
	struct span fields[FIELDS_MAX];
};

struct inventory_text {
	struct buffer head;
	struct buffer whole; /* the head, the rest, the GPUs */
	struct span rest;
	struct gpu_spans *gpus;
};

const char *const inventory_head_keys[] = { "schema", "instance", "generation", "hostname" };

struct inventory_text *inventory_text_new(void)
{
	return xcalloc(1, sizeof(struct inventory_text));
}

void inventory_text_free(struct inventory_text *text)
{
	buffer_free(&text->head);
	buffer_free(&text->whole);
	free(text->gpus);
	free(text);
}

static struct span add_member(struct buffer *out, const char *key, const json_t *value)
{
	size_t start;

	buffer_add_json_comma(out);
	start = out->len;
	buffer_add_json_string(out, key, strlen(key));
	buffer_putc(out, ':');
	buffer_add_json(out, value);
	return (struct span){ (uint32_t)start, (uint32_t)out->len };
}

static void serialise_gpu(const json_t *gpu, struct gpu_spans *spans, struct buffer *out)
{
	const struct field *next = gpu_fields;
	const char *key;
	json_t *value;

	buffer_add_json_comma(out);
	spans->whole.start = (uint32_t)out->len;
	buffer_putc(out, '{');
	json_object_foreach((json_t *)gpu, key, value) {
		/* Members are in the table's order, unless something like jq -S sorted them. */
		const struct field *field = field_find(next, key, strlen(key));
		struct span span = add_member(out, key, value);

		if (!field)
			field = field_find(gpu_fields, key, strlen(key));
		if (field && !strcmp(field->key, key)) {
			spans->fields[field - gpu_fields] = span;
			next = field + 1;
		}
	}
	buffer_putc(out, '}');
	spans->whole.end = (uint32_t)out->len;
}

static bool belongs_to_rest(const char *key)
{
	array_foreach(head_key, inventory_head_keys)
		if (!strcmp(key, *head_key))
			return false;
	return strcmp(key, "gpus") != 0 && strcmp(key, "filtered") != 0;
}

static const struct inventory_text *serialised(const struct inventory *inventory)
{
	struct inventory_text *text = inventory->text;
	struct buffer *out = &text->whole;
	const char *key;
	json_t *value;

	if (text->gpus)
		return text;
	text->gpus = xcalloc(inventory->gpu_count, sizeof(*text->gpus));
	inventory_write_head(inventory, out);
	text->rest.start = (uint32_t)out->len;
	json_object_foreach(inventory->json, key, value)
		if (belongs_to_rest(key))
			add_member(out, key, value);
	text->rest.end = (uint32_t)out->len;
	buffer_puts(out, ",\"gpus\":[");
	for (size_t i = 0; i < inventory->gpu_count; i++)
		serialise_gpu(inventory->gpus[i].json, &text->gpus[i], out);
	buffer_puts(out, "]}");
	return text;
}

static void add_span(struct buffer *out, const struct inventory_text *text, struct span span)
{
	buffer_add(out, text->whole.data + span.start, span.end - span.start);
}

const struct buffer *inventory_text(const struct inventory *inventory)
{
	return &serialised(inventory)->whole;
}

void inventory_write_head(const struct inventory *inventory, struct buffer *out)
{
	struct buffer *head = &inventory->text->head;

	if (!head->len) {
		buffer_putc(head, '{');
		array_foreach(key, inventory_head_keys)
			buffer_add_json_member(head, *key, json_object_get(inventory->json, *key));
	}
	buffer_add(out, head->data, head->len);
}

void inventory_write_rest(const struct inventory *inventory, struct buffer *out)
{
	const struct inventory_text *text = serialised(inventory);

	add_span(out, text, text->rest);
}

void inventory_write_gpu(const struct inventory *inventory, const struct gpu *gpu,
			 struct buffer *out)
{
	const struct inventory_text *text = serialised(inventory);

	buffer_add_json_comma(out);
	add_span(out, text, text->gpus[gpu->index].whole);
}

void inventory_write_field(const struct inventory *inventory, const struct gpu *gpu,
			   const struct selected *selected, struct buffer *out)
{
	const struct inventory_text *text = inventory->text;
	struct span span;

	/* A saved inventory gets one question, and a few fields are not worth serialising all. */
	if (!text->gpus || selected->members) {
		selected_write(selected, gpu->json, out);
		return;
	}
	span = text->gpus[gpu->index].fields[selected->field - gpu_fields];
	if (span.end) {
		buffer_add_json_comma(out);
		add_span(out, text, span);
	}
}

void inventory_write_keys(const struct gpu *gpu, const char *const *keys, struct buffer *out)
{
	for (; *keys; keys++)
		buffer_add_json_member(out, *keys, json_object_get(gpu->json, *keys));
}
