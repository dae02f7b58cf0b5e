#include "client/common/metrics/family.h"

#include "proto/util/json.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* Writes the samples of one family. */
struct family_writer {
	struct buffer *out;
	const struct family *family;
	bool has_heading;
	struct buffer labels; /* of the next sample, separated by commas */
};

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

static const char *label_key(const char *label)
{
	const char *equals = strchr(label, '=');

	return equals ? equals + 1 : label;
}

/* A label whose value is unknown is left out. */
static void add_label(struct buffer *labels, const char *label, const json_t *value)
{
	if (!json_is_string(value) && !json_is_integer(value))
		return;
	buffer_separate(labels, ",");
	buffer_add(labels, label, strcspn(label, "="));
	buffer_puts(labels, "=\"");
	if (json_is_string(value))
		add_escaped(labels, json_string_value(value));
	else
		buffer_add_uint(labels, (uint64_t)json_integer_value(value));
	buffer_putc(labels, '"');
}

static void add_labels(struct buffer *labels, const char *const *names, const json_t *item)
{
	for (; names && *names; names++)
		add_label(labels, *names,
			  json_is_string(item) ? item : json_object_get(item, label_key(*names)));
}

/* Enters into @found, under its labels, each item that the path from @step on leads to. */
static void find_items(const struct step *step, const json_t *item, struct buffer *labels,
		       json_t *found)
{
	size_t len = labels->len, count;
	const json_t *member;

	if (!step->key) {
		if (!json_object_getn(found, buffer_text(labels), len))
			json_object_setn_nocheck(found, labels->data, len, (json_t *)item);
		return;
	}
	member = json_object_get(item, step->key);
	count = json_is_array(member) ? json_array_size(member) : member != NULL;
	for (size_t i = 0; i < count; i++) {
		const json_t *inner = json_is_array(member) ? json_array_get(member, i) : member;

		add_labels(labels, step->labels, inner);
		find_items(step + 1, inner, labels, found);
		labels->len = len;
	}
}

/* A number that can pass 2^53 comes as a string of digits. */
static bool is_number(const json_t *value)
{
	const char *text = json_string_value(value);

	if (text)
		return *text && !text[strspn(text, "0123456789")];
	return json_is_number(value) || json_is_boolean(value);
}

static void add_number(struct buffer *out, const json_t *value, double factor)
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

static void add_heading(struct buffer *out, const struct family *family)
{
	const char *suffix = strrchr(family->name, '_');

	add_name(out, "# HELP ", family);
	buffer_putc(out, ' ');
	buffer_puts(out, family->help);
	add_name(out, "\n# TYPE ", family);
	buffer_puts(out, suffix && !strcmp(suffix, "_total") ? " counter\n" : " gauge\n");
}

static void write_sample(struct family_writer *writer, const json_t *value)
{
	struct buffer *out = writer->out;

	if (!is_number(value))
		return;
	if (!writer->has_heading)
		add_heading(out, writer->family);
	writer->has_heading = true;
	add_name(out, "", writer->family);
	if (writer->labels.len) {
		buffer_putc(out, '{');
		buffer_add(out, writer->labels.data, writer->labels.len);
		buffer_putc(out, '}');
	}
	buffer_putc(out, ' ');
	add_number(out, value, writer->family->factor);
	buffer_putc(out, '\n');
}

static void write_each_position(struct family_writer *writer, const json_t *array)
{
	const char *const *names = writer->family->position_names;
	size_t len = writer->labels.len;

	for (size_t i = 0; i < json_array_size(array) && (!names || names[i]); i++) {
		json_t *position = names ? json_string(names[i]) : json_integer((json_int_t)i);

		add_label(&writer->labels, writer->family->position_label, position);
		write_sample(writer, json_array_get(array, i));
		writer->labels.len = len;
		json_decref(position);
	}
}

static void write_item(struct family_writer *writer, const char *labels, const json_t *item)
{
	const struct family *family = writer->family;
	const json_t *value = family->key ? json_object_get(item, family->key) : json_true();

	if (!value)
		return;
	writer->labels.len = 0;
	buffer_puts(&writer->labels, labels);
	add_labels(&writer->labels, family->labels, item);
	if (family->position_label)
		write_each_position(writer, value);
	else if (family->equals)
		write_sample(writer, json_boolean(json_is(item, family->key, family->equals)));
	else
		write_sample(writer, value);
}

static void write_scope(struct family_writer *writer, const struct scope *scope,
			const json_t *result)
{
	json_t *items = json_object(), *item;
	const char *labels;

	writer->labels.len = 0;
	find_items(scope->path, result, &writer->labels, items);
	for (writer->family = scope->families; writer->family->name; writer->family++) {
		writer->has_heading = false;
		json_object_foreach(items, labels, item)
			write_item(writer, labels, item);
	}
	json_decref(items);
}

void families_write(const struct scope *scopes, const json_t *result, struct buffer *out)
{
	struct family_writer writer = { .out = out };

	for (const struct scope *scope = scopes; scope->families; scope++)
		write_scope(&writer, scope, result);
	buffer_free(&writer.labels);
}

static void list_keys(json_t *keys, const char *key, const char *const *labels)
{
	if (key && !json_has_text(keys, key))
		json_array_append_new(keys, json_string(key));
	for (; labels && *labels; labels++)
		list_keys(keys, label_key(*labels), NULL);
}

json_t *families_list_keys(const struct scope *scopes, const char *list)
{
	json_t *keys = json_array();

	for (const struct scope *scope = scopes; scope->families; scope++) {
		const struct step *outer = &scope->path[0], *inner = &scope->path[1];

		if (!outer->key || strcmp(outer->key, list) != 0)
			continue;
		list_keys(keys, inner->key, outer->labels);
		if (inner->key)
			continue;
		for (const struct family *family = scope->families; family->name; family++)
			list_keys(keys, family->key, family->labels);
	}
	return keys;
}
