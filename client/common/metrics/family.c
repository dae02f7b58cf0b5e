#include "client/common/metrics/family.h"

#include "proto/util/json.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The format has no escape for other control characters, and the text may go to a terminal. */
static void add_escaped(struct buffer *out, const char *text)
{
	for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
		bool c1_control = *c == 0xc2 && c[1] >= 0x80 && c[1] < 0xa0;

		if (*c == '"' || *c == '\\' || *c == '\n')
			buffer_add(out, (char[]){ '\\', (char)(*c == '\n' ? 'n' : *c) }, 2);
		else if ((*c < ' ' && *c != '\t') || *c == 0x7f || c1_control)
			buffer_puts(out, REPLACEMENT_CHARACTER);
		else
			buffer_putc(out, (char)*c);
		c += c1_control;
	}
}

static const char *key_of(const char *label)
{
	const char *equals = strchr(label, '=');

	return equals ? equals + 1 : label;
}

/* Each label is followed by a comma. An unknown one is left out. */
static void add_labels(struct buffer *out, const char *const *labels, const json_t *object)
{
	for (; labels && *labels; labels++) {
		const json_t *value = json_object_get(object, key_of(*labels));

		if (!json_is_string(value) && !json_is_integer(value))
			continue;
		buffer_add(out, *labels, strcspn(*labels, "="));
		buffer_puts(out, "=\"");
		if (json_is_string(value))
			add_escaped(out, json_string_value(value));
		else
			buffer_add_json(out, value);
		buffer_puts(out, "\",");
	}
}

/* Enters into @found, under its labels, each object that @step and those after it lead to. */
static void find_objects(const struct step *step, const json_t *object, struct buffer *labels,
			 json_t *found)
{
	const json_t *member = step->key ? json_object_get(object, step->key) : NULL;
	size_t len = labels->len;

	if (!step->key && !json_object_getn(found, buffer_text(labels), len))
		json_object_setn_nocheck(found, labels->data, len, (json_t *)object);
	for (size_t i = 0; i < (json_is_object(member) ? 1 : json_array_size(member)); i++) {
		const json_t *item = json_is_object(member) ? member : json_array_get(member, i);

		add_labels(labels, step->labels, item);
		find_objects(step + 1, item, labels, found);
		labels->len = len;
	}
}

static bool is_value(const json_t *value)
{
	const char *text = json_string_value(value);

	if (text)
		return *text && !text[strspn(text, "0123456789")];
	return json_is_number(value) || json_is_boolean(value);
}

static void add_value(struct buffer *out, const json_t *value, double factor)
{
	double number = json_number_value(value) * (factor ? factor : 1);

	if (json_is_string(value))
		buffer_puts(out, json_string_value(value));
	else if (json_is_boolean(value))
		buffer_putc(out, json_is_true(value) ? '1' : '0');
	else if (number >= 0 && number < 0x1p53 && number == (double)(uint64_t)number)
		buffer_add_uint(out, (uint64_t)number);
	else
		buffer_printf(out, "%.15g", number);
}

static void add_name(struct buffer *out, const char *before, const struct family *family)
{
	buffer_puts(out, before);
	buffer_puts(out, "gpuinfo_");
	buffer_puts(out, family->name);
}

static void add_sample(struct buffer *out, const struct family *family, const char *labels,
		       const json_t *object, const char *dimension, const json_t *value)
{
	if (!is_value(value))
		return;
	add_name(out, "", family);
	buffer_putc(out, '{');
	buffer_puts(out, labels);
	add_labels(out, family->labels, object);
	buffer_puts(out, dimension);
	buffer_puts(out, out->data[--out->len] == ',' ? "} " : " ");
	add_value(out, value, family->factor);
	buffer_putc(out, '\n');
}

static void add_samples(struct buffer *out, const struct family *family, const char *labels,
			const json_t *object)
{
	static const char *const dimensions[] = { "dimension=\"x\",", "dimension=\"y\",",
						  "dimension=\"z\"," };
	const json_t *value = family->key ? json_object_get(object, family->key) : json_true();

	if (value && family->equals)
		value = json_boolean(json_is(object, family->key, family->equals));
	add_sample(out, family, labels, object, "", value);
	for (size_t i = 0; json_is_array(value) && i < ARRAY_SIZE(dimensions); i++)
		add_sample(out, family, labels, object, dimensions[i], json_array_get(value, i));
}

static void add_heading(struct buffer *out, const struct family *family)
{
	const char *suffix = strrchr(family->name, '_');

	add_name(out, "# HELP ", family);
	buffer_putc(out, ' ');
	buffer_puts(out, family->help);
	add_name(out, "\n# TYPE ", family);
	buffer_puts(out, suffix && !strcmp(suffix, "_total") ? " counter\n" : " gauge\n");
}

static void add_family(struct buffer *out, const struct family *family, json_t *objects)
{
	size_t start = out->len, first_sample;
	const char *labels;
	json_t *object;

	add_heading(out, family);
	first_sample = out->len;
	json_object_foreach(objects, labels, object)
		add_samples(out, family, labels, object);
	if (out->len == first_sample)
		out->len = start;
}

void families_write(const struct scope *scopes, const json_t *reply, struct buffer *out)
{
	struct buffer labels = { 0 };
	json_t *objects = json_object();

	for (const struct scope *scope = scopes; scope->families; scope++) {
		json_object_clear(objects);
		find_objects(scope->path, reply, &labels, objects);
		for (const struct family *family = scope->families; family->name; family++)
			add_family(out, family, objects);
	}
	json_decref(objects);
	buffer_free(&labels);
}

static void list_keys(json_t *keys, const char *key, const char *const *labels)
{
	if (key && !json_has_text(keys, key))
		json_array_append_new(keys, json_string(key));
	for (; labels && *labels; labels++)
		list_keys(keys, key_of(*labels), NULL);
}

json_t *families_list_keys(const struct scope *scopes, const char *list)
{
	json_t *keys = json_array();

	for (const struct scope *scope = scopes; scope->families; scope++) {
		const char *inner = scope->path[1].key;

		if (!scope->path[0].key || strcmp(scope->path[0].key, list) != 0)
			continue;
		list_keys(keys, inner, scope->path[0].labels);
		for (const struct family *family = scope->families; !inner && family->name;
		     family++)
			list_keys(keys, family->key, family->labels);
	}
	return keys;
}
