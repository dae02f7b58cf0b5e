#include "client/compat/rocminfo-text.h"

#include "client/compat/rocminfo-lines.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum {
	INDENT_WIDTH = 2,
	LABEL_WIDTH = 25,
	VALUE_WIDTH = 35,
};

/* Pads what was added since @start to @width. */
static void pad(struct buffer *out, size_t start, size_t width)
{
	if (out->len - start < width)
		buffer_pad(out, width - (out->len - start));
}

/* Returns where the value starts. */
static size_t add_label(struct buffer *out, size_t depth, const char *label)
{
	buffer_pad(out, depth * INDENT_WIDTH);
	buffer_puts(out, label);
	pad(out, out->len - strlen(label), LABEL_WIDTH);
	return out->len;
}

static void add_heading(struct buffer *out, size_t depth, const char *label)
{
	add_label(out, depth, label);
	buffer_putc(out, '\n');
}

static void add_numbered_heading(struct buffer *out, size_t depth, const char *word, size_t index)
{
	char label[32];

	snprintf(label, sizeof(label), "%s %zu", word, index + 1);
	add_heading(out, depth, label);
}

static void end_value(struct buffer *out, size_t start)
{
	pad(out, start, VALUE_WIDTH);
	buffer_putc(out, '\n');
}

/* The inventory holds the numbers that can pass 2^53 as strings. */
static uint64_t number_of(const json_t *value)
{
	uint64_t number = (uint64_t)json_integer_value(value);

	if (json_is_string(value))
		text_to_u64(json_string_value(value), 10, &number);
	return number;
}

static void add_with_hex(struct buffer *out, uint64_t number, const char *unit)
{
	buffer_printf(out, "%" PRIu64 "(0x%" PRIx64 ")%s", number, number, unit);
}

static void add_capitals(struct buffer *out, const char *name, char for_underscore)
{
	size_t start = out->len;

	text_add_printable(out, name ? name : "");
	for (char *c = out->data + start; c < out->data + out->len; c++)
		*c = (char)(*c == '_' ? for_underscore : toupper((unsigned char)*c));
}

static void add_word(struct buffer *out, const char *word)
{
	if (word)
		buffer_puts(out, word);
}

/* @value is one name, or a list of them. */
static void add_names(struct buffer *out, const json_t *value, const char *const words[3])
{
	size_t count = json_is_array(value) ? json_array_size(value) : 1;

	for (size_t i = 0; i < count; i++) {
		const char *name =
			json_string_value(json_is_array(value) ? json_array_get(value, i) : value);

		add_word(out, i ? words[2] : NULL);
		add_word(out, words[0]);
		if (!strcmp(name, "none"))
			buffer_puts(out, "None");
		else
			add_capitals(out, name, '_');
		add_word(out, words[1]);
	}
}

static void add_segment(struct buffer *out, const json_t *pool)
{
	const json_t *flag;
	size_t i;

	add_capitals(out, json_get_text(pool, "segment"), ' ');
	if (!json_is(pool, "segment", "global"))
		return;
	buffer_puts(out, "; FLAGS: ");
	json_array_foreach(json_object_get(pool, "flags"), i, flag) {
		add_word(out, i ? ", " : NULL);
		add_capitals(out, json_string_value(flag), ' ');
	}
}

static void add_value(struct buffer *out, const struct line *line, const json_t *record,
		      const json_t *value)
{
	switch (line->form) {
	case DECIMAL:
		buffer_add_uint(out, number_of(value));
		break;
	case UCODE:
		buffer_add_uint(out, number_of(value) & 0x3ff);
		break;
	case WITH_HEX:
		add_with_hex(out, number_of(value), "");
		break;
	case GRID_SIZE:
		add_with_hex(out, (uint32_t)number_of(value), "");
		break;
	case KB:
		buffer_add_uint(out, number_of(value) / 1024);
		buffer_puts(out, "KB");
		break;
	case KB_HEX:
		add_with_hex(out, number_of(value) / 1024, " KB");
		break;
	case CHOICE:
		buffer_puts(out, line->words[!json_is_true(value)]);
		break;
	case NAMES:
		add_names(out, value, line->words);
		break;
	case DOTTED:
		buffer_printf(out, "%" PRIu64 ".%lld", number_of(value),
			      json_get_int(record, line->words[0], 0));
		break;
	case MEGAHERTZ:
		buffer_printf(out, "%fMHz", (double)number_of(value) / 1e6);
		break;
	case TICKS:
		buffer_printf(out, "%" PRIu64 " (0x%" PRIX64 ") (timestamp count)",
			      number_of(value), number_of(value));
		break;
	case SEGMENT:
		add_segment(out, record);
		break;
	default:
		text_add_printable(out, json_string_value(value));
	}
}

/* Adds a line of the form WITH_HEX that is in no table. */
static void add_number_line(struct buffer *out, size_t depth, const char *label, uint64_t number,
			    const char *unit)
{
	size_t start = add_label(out, depth, label);

	add_with_hex(out, number, unit);
	end_value(out, start);
}

static void add_caches(struct buffer *out, size_t depth, const json_t *agent)
{
	const json_t *cache;
	size_t i;

	json_array_foreach(json_object_get(agent, "caches"), i, cache) {
		json_int_t level = json_get_int(cache, "level", 0);
		uint64_t bytes = number_of(json_object_get(cache, "size_bytes"));
		/* rocminfo gives a CPU's first cache in bytes, and calls them KB. */
		bool in_bytes = level == 1 && json_is(agent, "device_type", "cpu");
		char label[32];

		snprintf(label, sizeof(label), "L%lld:", level);
		add_number_line(out, depth, label, in_bytes ? bytes : bytes / 1024, " KB");
	}
}

static void add_dimensions(struct buffer *out, size_t depth, const json_t *sizes)
{
	static const char *const axes[] = { "x", "y", "z" };

	for (size_t i = 0; i < ARRAY_SIZE(axes); i++)
		add_number_line(out, depth, axes[i], number_of(json_array_get(sizes, i)), "");
}

/* What a line shows for a value that @record lacks, or NULL to leave the line out. */
static const char *text_if_absent(const struct line *line, const json_t *record)
{
	bool is_gpu = json_is(record, "device_type", "gpu");

	if (line->form == UUID)
		return is_gpu ? "GPU-XX" : json_is(record, "device_type", "cpu") ? "CPU-XX" : "";
	/* Of a GPU that no runtime has described, what is absent is not known, rather than zero. */
	if (is_gpu ? !json_object_get(record, "profile") : line->flags & ONLY_GPU)
		return NULL;
	return line->absent;
}

static void add_line(struct buffer *out, size_t depth, const struct line *line,
		     const json_t *record)
{
	const json_t *value = json_object_get(record, line->key);
	bool is_empty = !value || (json_is_array(value) && !json_array_size(value));
	const char *instead = is_empty ? text_if_absent(line, record) : NULL;
	size_t start;

	if (!value && !instead)
		return;
	if (line->form == CACHES || line->form == DIMENSIONS) {
		add_heading(out, depth, line->label);
		if (line->form == CACHES)
			add_caches(out, depth + 1, record);
		else
			add_dimensions(out, depth + 1, value);
		return;
	}
	start = add_label(out, depth, line->label);
	if (instead)
		buffer_puts(out, instead);
	else
		add_value(out, line, record, value);
	if (line->flags & UNPADDED)
		buffer_putc(out, '\n');
	else
		end_value(out, start);
}

static void add_lines(struct buffer *out, size_t depth, const struct line *lines,
		      const json_t *record)
{
	for (; lines->label; lines++)
		add_line(out, depth, lines, record);
}

/* Adds an agent's pools or ISAs. */
static void add_parts(struct buffer *out, const char *word, const struct line *lines,
		      const json_t *parts)
{
	const json_t *part;
	size_t i;

	json_array_foreach(parts, i, part) {
		add_numbered_heading(out, 2, word, i);
		add_lines(out, 3, lines, part);
	}
}

static void add_agent(struct buffer *out, size_t index, const json_t *agent)
{
	add_heading(out, 0, "*******");
	add_numbered_heading(out, 0, "Agent", index);
	add_heading(out, 0, "*******");
	add_lines(out, 1, agent_lines, agent);
	add_heading(out, 1, "Pool Info:");
	add_parts(out, "Pool", pool_lines, json_object_get(agent, "memory_pools"));
	add_heading(out, 1, "ISA Info:");
	add_parts(out, "ISA", isa_lines, json_object_get(agent, "isas"));
}

/* The original colours this line even in a pipe. The kernel's own module has no version. */
static void add_driver(struct buffer *out, const json_t *driver)
{
	const char *version = json_get_text(driver, "version");

	buffer_puts(out, "\033[37mROCk module ");
	if (version && !json_is(driver, "kernel", version)) {
		buffer_puts(out, "version ");
		text_add_printable(out, version);
		buffer_putc(out, ' ');
	}
	buffer_puts(out, "is loaded\033[0m\n");
}

void rocminfo_text_add(struct buffer *out, const json_t *node)
{
	const json_t *agent;
	size_t i;

	if (json_object_get(node, "driver"))
		add_driver(out, json_object_get(node, "driver"));
	add_heading(out, 0, "=====================");
	add_heading(out, 0, "HSA System Attributes");
	add_heading(out, 0, "=====================");
	add_lines(out, 0, system_lines, json_object_get(node, "runtime"));
	buffer_putc(out, '\n');
	add_heading(out, 0, "==========");
	add_heading(out, 0, "HSA Agents");
	add_heading(out, 0, "==========");
	json_array_foreach(json_object_get(node, "agents"), i, agent)
		add_agent(out, i, agent);
	add_heading(out, 0, "*** Done ***");
}
