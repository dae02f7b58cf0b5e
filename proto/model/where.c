#include "proto/model/where.h"

#include "proto/rocm/processor.h"
#include "proto/util/text.h"
#include "proto/wire/params.h"
#include "proto/wire/protocol.h"

#include <ctype.h>

#define VALUE_BYTES_MAX 255

/* An operator is the set of outcomes that satisfy it. */
enum {
	LESS = 1,
	EQUAL = 2,
	GREATER = 4,
};

/* A double alone would round 64-bit ids. */
struct number {
	double real;
	bool is_whole;
	uint64_t whole;
};

struct operand {
	const char *text;
	size_t len;
	struct number number;
};

struct term {
	struct field_path path;
	const struct field *leaf; /* the path's member, or else its field */
	unsigned int outcomes;
	bool negated;
	size_t first_value, end_value;
};

static const struct {
	const char *text;
	unsigned int outcomes;
} operators[] = {
	{ "!=", EQUAL }, { "==", EQUAL }, { "<=", LESS | EQUAL }, { ">=", GREATER | EQUAL },
	{ "=", EQUAL },	 { "<", LESS },	  { ">", GREATER },
};

static struct operand trimmed(const char *text, size_t len)
{
	while (len && isspace((unsigned char)*text))
		text++, len--;
	while (len && isspace((unsigned char)text[len - 1]))
		len--;
	if (len >= 2 && (*text == '"' || *text == '\'') && text[len - 1] == *text)
		text++, len -= 2;
	return (struct operand){ .text = text, .len = len };
}

static struct number whole_number(uint64_t whole)
{
	return (struct number){ (double)whole, true, whole };
}

static bool parse_bool(const char *text, struct number *out)
{
	static const char *const words[] = { "false", "true", "no", "yes", "0", "1", "off", "on" };

	array_foreach(word, words) {
		if (!strcasecmp(text, *word)) {
			*out = whole_number((uint64_t)(word - words) % 2);
			return true;
		}
	}
	return false;
}

/* Takes forms such as 64, 0x740f, 1.5G and 64 GiB. */
static bool parse_number(const struct field *field, const char *text, struct number *out)
{
	static const char units[] = "KMGT";
	const char *unit;
	uint64_t whole;
	char *end;

	if (text_to_u64(text, strncasecmp(text, "0x", 2) ? 10 : 16, &whole)) {
		*out = whole_number(whole);
		return true;
	}
	if (!isdigit((unsigned char)text[*text == '-' || *text == '.']))
		return false;
	*out = (struct number){ .real = strtod(text, &end) };
	end += *end == ' ';
	unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	if (!unit)
		return !*end;
	out->real *= (double)(1ULL << 10 * (unit - units + 1));
	if (field->flags & IN_GIB)
		out->real /= 1 << 30;
	return !end[1] || !strcasecmp(end + 1, "b") || !strcasecmp(end + 1, "i") ||
	       !strcasecmp(end + 1, "ib");
}

static int add_value(struct where *where, struct term *term, struct operand value,
		     struct error *err)
{
	const struct field *leaf = term->leaf;
	char text[VALUE_BYTES_MAX + 1];

	if (!value.len)
		return error_set(err, -EINVAL, "a value is missing");
	if (value.len > VALUE_BYTES_MAX || term->end_value == WHERE_VALUES_MAX)
		return error_set(err, -E2BIG, "the limit is %d values of %d bytes",
				 WHERE_VALUES_MAX, VALUE_BYTES_MAX);
	memcpy(text, value.text, value.len);
	text[value.len] = '\0';
	if (leaf->type == TYPE_BOOL && !parse_bool(text, &value.number))
		return error_set(err, -EINVAL, "%s is true or false, not '%s'", leaf->key, text);
	if (leaf->type != TYPE_BOOL && leaf->type != TYPE_TEXT &&
	    !parse_number(leaf, text, &value.number))
		return error_set(err, -EINVAL, "%s is a number, and '%s' is not", leaf->key, text);
	buffer_add(&where->values, &value, sizeof(value));
	term->end_value++;
	return 0;
}

static int parse_values(struct where *where, struct term *term, const char *text, struct error *err)
{
	size_t len = strlen(text);
	int r = 0;

	term->first_value = term->end_value = where->values.len / sizeof(struct operand);
	if (strchr(text, ',') && term->outcomes != EQUAL)
		return error_set(err, -EINVAL, "only = and != take a list of values");
	/* Some values, like a list of CPUs, hold commas themselves. */
	if (strchr(text, ',') && term->leaf->type == TYPE_TEXT && len <= VALUE_BYTES_MAX)
		r = add_value(where, term, trimmed(text, len), err);
	while (r == 0) {
		len = strcspn(text, ",");
		r = add_value(where, term, trimmed(text, len), err);
		if (!text[len])
			break;
		text += len + 1;
	}
	return r;
}

/* Returns what follows the operator, or NULL. */
static const char *parse_operator(const char *text, struct term *term)
{
	array_foreach(op, operators) {
		const char *rest = text_after(text, op->text);

		if (rest) {
			term->outcomes = op->outcomes;
			term->negated = *text == '!';
			return rest;
		}
	}
	return NULL;
}

static int parse_term(struct where *where, const char *text, struct term *term, struct error *err)
{
	size_t name_len = strcspn(text, "=!<>");
	const char *values = parse_operator(text + name_len, term);
	struct operand name = trimmed(text, name_len);
	int r;

	if (!values || !name.len)
		return error_set(err, -EINVAL,
				 "expected FIELD OP VALUE, such as 'vram_gib>=64' "
				 "(in a shell, quote it)");
	/* Otherwise "name=gfx90a,usable=true" would quietly mean something else. */
	if (strpbrk(values, "=<>"))
		return error_set(err, -EINVAL,
				 "it has a second operator; give each term by itself");
	r = field_resolve_for_gpu(where->extra, name.text, name.len, &term->path, err);
	if (r < 0)
		return r;
	term->leaf = term->path.member ? term->path.member : term->path.field;
	if (term->leaf->members)
		return error_set(err, -EINVAL, "name one of its members, such as %s.%s",
				 term->leaf->key, term->leaf->members->key);
	if (term->leaf->type == TYPE_BOOL && term->outcomes != EQUAL)
		return error_set(err, -EINVAL, "%s takes only = and !=", term->leaf->key);
	return parse_values(where, term, values, err);
}

static int add_term(const char *text, void *data, struct error *err)
{
	struct where *where = data;
	struct term term = { 0 };
	int r;

	if (where->terms.len == WHERE_TERMS_MAX * sizeof(term))
		return error_set(err, -E2BIG, "more than %d where terms", WHERE_TERMS_MAX);
	r = parse_term(where, text, &term, err);
	if (r < 0)
		return error_set(err, r, "in the term '%.80s': %s", text, err->message);
	buffer_add(&where->terms, &term, sizeof(term));
	return 0;
}

int where_init(struct where *where, const struct field *extra, const json_t *params,
	       struct error *err)
{
	*where = (struct where){ .extra = extra };
	return params_each_text(params, "where", add_term, where, err);
}

void where_free(struct where *where)
{
	buffer_free(&where->terms);
	buffer_free(&where->values);
}

#define OUTCOME(a, b) ((a) < (b) ? LESS : (a) > (b) ? GREATER : EQUAL)

static unsigned int order_numbers(struct number a, struct number b)
{
	return a.is_whole && b.is_whole ? OUTCOME(a.whole, b.whole) : OUTCOME(a.real, b.real);
}

static unsigned int gfx_rank(struct gfx_version version)
{
	return version.major << 8 | version.minor << 4 | version.stepping;
}

/* Text is ordered as versions are, with gfx90a between gfx908 and gfx942. */
static unsigned int order_text(const char *actual, const struct operand *value)
{
	char wanted[VALUE_BYTES_MAX + 1] = "", lowered[VALUE_BYTES_MAX + 1] = "";
	struct gfx_version a, b;
	int order;

	for (size_t i = 0; i < value->len; i++)
		wanted[i] = (char)tolower((unsigned char)value->text[i]);
	for (size_t i = 0; i < VALUE_BYTES_MAX && actual[i]; i++)
		lowered[i] = (char)tolower((unsigned char)actual[i]);
	if (gfx_version_from_name(lowered, &a) && gfx_version_from_name(wanted, &b))
		return OUTCOME(gfx_rank(a), gfx_rank(b));
	order = strverscmp(lowered, wanted);
	return OUTCOME(order, 0);
}

static struct number number_of(const json_t *actual)
{
	if (json_is_string(actual))
		return whole_number(strtoull(json_string_value(actual), NULL, 10));
	if (json_is_real(actual))
		return (struct number){ .real = json_real_value(actual) };
	return whole_number(json_is_integer(actual) ? (uint64_t)json_integer_value(actual)
						    : json_is_true(actual));
}

static bool scalar_fits(const struct term *term, const struct operand *values, const json_t *actual)
{
	const char *text = term->leaf->type == TYPE_TEXT ? json_string_value(actual) : NULL;
	struct number number = text ? whole_number(0) : number_of(actual);
	size_t len = json_string_length(actual);

	if (text && term->outcomes != EQUAL)
		return order_text(text, &values[term->first_value]) & term->outcomes;
	for (size_t i = term->first_value; i < term->end_value; i++)
		if (text ? len == values[i].len && !strncasecmp(text, values[i].text, len)
			 : order_numbers(number, values[i].number) & term->outcomes)
			return true;
	return false;
}

static bool any_fits(const struct term *term, const struct operand *values, const json_t *actual)
{
	const json_t *item;
	size_t i;

	if (json_is_object(actual))
		return any_fits(term, values, json_object_get(actual, term->leaf->key));
	if (!json_is_array(actual))
		return actual && scalar_fits(term, values, actual);
	json_array_foreach(actual, i, item)
		if (any_fits(term, values, item))
			return true;
	return false;
}

bool where_uses(const struct where *where,
		bool (*test)(const struct field *table, const struct field *field))
{
	const struct term *terms = (const struct term *)where->terms.data;

	for (size_t i = 0; i < where->terms.len / sizeof(*terms); i++)
		if (test(terms[i].path.table, terms[i].path.field))
			return true;
	return false;
}

static bool is_extra(const struct field *table, const struct field *field UNUSED)
{
	return table != gpu_fields && table != inventory_fields;
}

bool where_uses_extra(const struct where *where)
{
	return where_uses(where, is_extra);
}

bool where_holds(const struct where *where, const struct gpu_values *gpu)
{
	const struct term *terms = (const struct term *)where->terms.data;
	const struct operand *values = (const struct operand *)where->values.data;

	for (size_t i = 0; i < where->terms.len / sizeof(*terms); i++) {
		const struct term *term = &terms[i];
		const json_t *actual = field_get(term->path.table, term->path.field, gpu);

		if (any_fits(term, values, actual) == term->negated)
			return false;
	}
	return true;
}
