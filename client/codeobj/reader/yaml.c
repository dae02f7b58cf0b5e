/* The YAML metadata of code object v2. */
#include "client/codeobj/reader/msgpack.h"
#include "proto/util/text.h"

#include <endian.h>
#include <errno.h>
#include <sys/param.h>
#include <yaml.h>

/* The widest form of each, so that a count can be filled in once it is known. */
enum {
	TAG_FALSE = 0xc2,
	TAG_TRUE = 0xc3,
	TAG_UINT64 = 0xcf,
	TAG_STR32 = 0xdb,
	TAG_ARRAY32 = 0xdd,
	TAG_MAP32 = 0xdf,
};

struct converter {
	struct buffer *out;
	size_t depth;
	struct {
		size_t count_offset;
		uint32_t tokens;
	} open[METADATA_DEPTH_MAX + 1];
};

static void add_tag(struct buffer *out, int tag, uint32_t count)
{
	count = htobe32(count);
	buffer_putc(out, (char)tag);
	buffer_add(out, &count, sizeof(count));
}

static void add_scalar(struct buffer *out, const yaml_event_t *event)
{
	const char *text = (const char *)event->data.scalar.value;
	bool plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
	uint64_t number;

	if (plain && text_to_u64(text, 10, &number)) {
		number = htobe64(number);
		buffer_putc(out, (char)TAG_UINT64);
		buffer_add(out, &number, sizeof(number));
	} else if (plain && (!strcmp(text, "true") || !strcmp(text, "false"))) {
		buffer_putc(out, (char)(*text == 't' ? TAG_TRUE : TAG_FALSE));
	} else {
		add_tag(out, TAG_STR32, (uint32_t)event->data.scalar.length);
		buffer_add(out, text, event->data.scalar.length);
	}
}

static const char *open_collection(struct converter *converter, int tag)
{
	if (converter->depth == METADATA_DEPTH_MAX)
		return "it nests too deeply";
	converter->open[converter->depth++].tokens++;
	converter->open[converter->depth].count_offset = converter->out->len + 1;
	converter->open[converter->depth].tokens = 0;
	add_tag(converter->out, tag, 0);
	return NULL;
}

static void close_collection(struct converter *converter, uint32_t tokens_each)
{
	uint32_t count = htobe32(converter->open[converter->depth].tokens / tokens_each);

	memcpy(converter->out->data + converter->open[converter->depth--].count_offset, &count,
	       sizeof(count));
}

/* Returns what is wrong, or NULL. */
static const char *on_event(struct converter *converter, const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		converter->open[converter->depth].tokens++;
		add_scalar(converter->out, event);
		return NULL;
	case YAML_SEQUENCE_START_EVENT:
		return open_collection(converter, TAG_ARRAY32);
	case YAML_MAPPING_START_EVENT:
		return open_collection(converter, TAG_MAP32);
	case YAML_SEQUENCE_END_EVENT:
	case YAML_MAPPING_END_EVENT:
		close_collection(converter, event->type == YAML_MAPPING_END_EVENT ? 2 : 1);
		return NULL;
	case YAML_ALIAS_EVENT:
		return "it has an alias";
	default:
		return NULL;
	}
}

int msgpack_from_yaml(const char *text, size_t len, struct buffer *out, struct error *err)
{
	struct converter converter = { .out = out };
	const char *problem = NULL;
	yaml_parser_t parser;
	yaml_event_t event;

	/* libyaml takes quadratic time over these, which can only precede a document. */
	if (strncmp(text, "---\n", MIN(len, 4)) != 0 && memmem(text, len, "%TAG", 4))
		return error_set(err, -EBADMSG, "the metadata has YAML directives");
	if (!yaml_parser_initialize(&parser))
		abort();
	yaml_parser_set_input_string(&parser, (const unsigned char *)text, strnlen(text, len));
	for (bool ended = false; !ended && !problem; yaml_event_delete(&event)) {
		if (!yaml_parser_parse(&parser, &event))
			problem = parser.problem ? parser.problem : "out of memory";
		else
			problem = on_event(&converter, &event);
		ended = event.type == YAML_DOCUMENT_END_EVENT ||
			event.type == YAML_STREAM_END_EVENT;
	}
	yaml_parser_delete(&parser);
	return problem ? error_set(err, -EBADMSG, "the metadata is not valid YAML (%s)", problem)
		       : 0;
}
