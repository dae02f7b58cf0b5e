#include "client/codeobj/reader/kernel.h"

#include <ctype.h>
#include <sys/param.h>

/* clang-format off */
#define SLICE(text) { text, sizeof(text) - 1 }
#define PROPERTY(record, member, key, type, msgpack, yaml) \
	{ SLICE(msgpack), SLICE(yaml), key, PROPERTY_##type, offsetof(struct record, member) }
/* clang-format on */
#define KERNEL(member, ...) PROPERTY(kernel, member, #member, __VA_ARGS__)
#define ARGUMENT(member, ...) PROPERTY(argument, member, #member, __VA_ARGS__)

const struct property kernel_properties[] = {
	KERNEL(name, TEXT, ".name", "Name"),
	KERNEL(vgprs, NUMBER, ".vgpr_count", "NumVGPRs"),
	KERNEL(agprs, NUMBER, ".agpr_count", "NumAGPRs"),
	KERNEL(sgprs, NUMBER, ".sgpr_count", "NumSGPRs"),
	KERNEL(vgpr_spills, NUMBER, ".vgpr_spill_count", "NumSpilledVGPRs"),
	KERNEL(sgpr_spills, NUMBER, ".sgpr_spill_count", "NumSpilledSGPRs"),
	KERNEL(lds_bytes, NUMBER, ".group_segment_fixed_size", "GroupSegmentFixedSize"),
	KERNEL(scratch_bytes, NUMBER, ".private_segment_fixed_size", "PrivateSegmentFixedSize"),
	KERNEL(dynamic_stack, FLAG, ".uses_dynamic_stack", "IsDynamicCallStack"),
	KERNEL(kernarg_bytes, NUMBER, ".kernarg_segment_size", "KernargSegmentSize"),
	KERNEL(kernarg_align, NUMBER, ".kernarg_segment_align", "KernargSegmentAlign"),
	KERNEL(wavefront_size, NUMBER, ".wavefront_size", "WavefrontSize"),
	KERNEL(max_workgroup_size, NUMBER, ".max_flat_workgroup_size", "MaxFlatWorkGroupSize"),
	KERNEL(required_workgroup_size, TRIPLE, ".reqd_workgroup_size", "ReqdWorkGroupSize"),
	PROPERTY(kernel, symbol, NULL, TEXT, ".symbol", "SymbolName"),
	{ .key = NULL },
};

const struct property argument_properties[] = {
	ARGUMENT(offset, NUMBER, ".offset", "Offset"),
	ARGUMENT(size, NUMBER, ".size", "Size"),
	ARGUMENT(kind, TEXT, ".value_kind", "ValueKind"),
	ARGUMENT(address_space, TEXT, ".address_space", "AddrSpaceQual"),
	ARGUMENT(type_name, TEXT, ".type_name", "TypeName"),
	ARGUMENT(name, TEXT, ".name", "Name"),
	PROPERTY(argument, align, NULL, NUMBER, ".align", "Align"),
	{ .key = NULL },
};

struct kernel_parser {
	const struct kernel_visitor *visitor;
	struct msgpack pack;
	bool yaml;
	struct kernel kernel;
	struct buffer args;
	struct buffer spellings; /* of v2's words, as later versions have them */
};

bool property_is_given(const struct property *property, const void *record)
{
	if (property->type == PROPERTY_TEXT)
		return ((const struct slice *)property_in(property, record))->bytes != NULL;
	return *(const uint64_t *)property_in(property, record) != NOT_GIVEN;
}

void properties_clear(const struct property *properties, void *record)
{
	for (const struct property *property = properties; property->msgpack_key.len; property++) {
		void *member = (char *)record + property->offset;

		if (property->type == PROPERTY_TEXT)
			*(struct slice *)member = (struct slice){ 0 };
		else
			*(uint64_t *)member = NOT_GIVEN;
	}
}

static const struct property *find_property(const struct kernel_parser *parser,
					    const struct property *properties,
					    const struct token *key)
{
	for (const struct property *property = properties; property->msgpack_key.len; property++) {
		const struct slice *name =
			parser->yaml ? &property->yaml_key : &property->msgpack_key;

		if (name->len == key->count && key->type == TOKEN_STRING &&
		    !memcmp(name->bytes, key->bytes, name->len))
			return property;
	}
	return NULL;
}

/* The format makes every number 32 bits wide, which keeps sums and JSON exact. */
static bool read_number(const struct token *value, uint64_t *out)
{
	*out = value->number;
	return value->type == TOKEN_UNSIGNED && value->number <= UINT32_MAX;
}

static bool read_triple(struct msgpack *pack, const struct token *value, uint64_t out[3])
{
	struct token number;

	for (int i = 0; i < 3; i++)
		if (value->type != TOKEN_ARRAY || value->count != 3 ||
		    !msgpack_next(pack, &number) || !read_number(&number, &out[i]))
			return false;
	return true;
}

static bool read_property(struct kernel_parser *parser, const struct property *property,
			  const struct token *value, void *record)
{
	void *member;

	if (!property || value->type == TOKEN_NIL)
		return msgpack_skip(&parser->pack, value);
	member = (char *)record + property->offset;
	switch (property->type) {
	case PROPERTY_TEXT:
		if (value->type == TOKEN_STRING)
			*(struct slice *)member = (struct slice){ value->bytes, value->count };
		return msgpack_skip(&parser->pack, value);
	case PROPERTY_FLAG:
		*(uint64_t *)member = value->number != 0;
		return value->type == TOKEN_BOOLEAN || value->type == TOKEN_UNSIGNED;
	case PROPERTY_TRIPLE:
		return read_triple(&parser->pack, value, member);
	default:
		return read_number(value, member);
	}
}

static bool read_record(struct kernel_parser *parser, const struct token *map,
			const struct property *properties, void *record)
{
	struct token key, value;

	for (uint64_t i = 0; map->type == TOKEN_MAP && i < map->count; i++)
		if (!msgpack_next_pair(&parser->pack, &key, &value) ||
		    !read_property(parser, find_property(parser, properties, &key), &value, record))
			return false;
	return map->type == TOKEN_MAP;
}

static bool read_args(struct kernel_parser *parser, const struct token *list)
{
	if (list->type != TOKEN_ARRAY || list->count > KERNEL_ARGS_MAX)
		return false;
	if (!parser->visitor->wants_args)
		return msgpack_skip(&parser->pack, list);
	parser->args.len = 0;
	for (uint64_t i = 0; i < list->count; i++) {
		struct argument argument;
		struct token map;

		properties_clear(argument_properties, &argument);
		if (!msgpack_next(&parser->pack, &map) ||
		    !read_record(parser, &map, argument_properties, &argument))
			return false;
		buffer_add(&parser->args, &argument, sizeof(argument));
	}
	return true;
}

/* v2 leaves out what has its default value. */
static bool read_v2_properties(struct kernel_parser *parser, const struct token *map)
{
	struct kernel *kernel = &parser->kernel;

	kernel->vgprs = kernel->sgprs = kernel->vgpr_spills = kernel->sgpr_spills = 0;
	kernel->dynamic_stack = false;
	return read_record(parser, map, kernel_properties, kernel);
}

static bool read_kernel_pair(struct kernel_parser *parser)
{
	struct token key, value;

	if (!msgpack_next_pair(&parser->pack, &key, &value))
		return false;
	if (parser->yaml ? token_is(&key, "Args") : token_is(&key, ".args"))
		return read_args(parser, &value);
	if (parser->yaml && token_is(&key, "CodeProps"))
		return read_v2_properties(parser, &value);
	if (parser->yaml && token_is(&key, "Attrs"))
		return read_record(parser, &value, kernel_properties, &parser->kernel);
	return read_property(parser, find_property(parser, kernel_properties, &key), &value,
			     &parser->kernel);
}

/* HiddenGlobalOffsetX becomes hidden_global_offset_x. @out has room, so it does not move. */
static void to_snake_case(struct slice *word, struct buffer *out)
{
	size_t start = out->len;

	for (size_t i = 0; i < word->len; i++) {
		unsigned char c = (unsigned char)word->bytes[i];
		bool multigrid = i >= 5 && !memcmp(word->bytes + i - 5, "MultiG", 6);

		if (i && isupper(c) && !multigrid)
			buffer_putc(out, '_');
		buffer_putc(out, (char)tolower(c));
	}
	if (word->len)
		*word = (struct slice){ out->data + start, out->len - start };
}

/* v2 gives alignments in place of offsets. */
static void convert_v2_args(struct kernel_parser *parser, struct argument *args, size_t count)
{
	uint64_t end = 0;
	size_t letters = 0;

	for (size_t i = 0; i < count; i++)
		letters += args[i].kind.len + args[i].address_space.len;
	parser->spellings.len = 0;
	buffer_reserve(&parser->spellings, letters * 2);
	for (struct argument *arg = args; arg < args + count; arg++) {
		to_snake_case(&arg->kind, &parser->spellings);
		to_snake_case(&arg->address_space, &parser->spellings);
		if (end != NOT_GIVEN && arg->align && arg->align != NOT_GIVEN)
			arg->offset = roundup(end, arg->align);
		end = arg->offset == NOT_GIVEN || arg->size == NOT_GIVEN ? NOT_GIVEN
									 : arg->offset + arg->size;
	}
}

static bool read_kernel(struct kernel_parser *parser)
{
	struct kernel *kernel = &parser->kernel;
	struct token map;

	if (!msgpack_next(&parser->pack, &map) || map.type != TOKEN_MAP)
		return false;
	properties_clear(kernel_properties, kernel);
	parser->args.len = 0;
	for (uint64_t i = 0; i < map.count; i++)
		if (!read_kernel_pair(parser))
			return false;
	if (!kernel->name.bytes)
		kernel->name = kernel->symbol;
	if (parser->visitor->wants_args) {
		struct argument *args = (struct argument *)buffer_text(&parser->args);

		kernel->args = args;
		kernel->arg_count = parser->args.len / sizeof(*args);
		if (parser->yaml)
			convert_v2_args(parser, args, kernel->arg_count);
	}
	parser->visitor->on_kernel(kernel, parser->visitor->context);
	return true;
}

static bool read_top_pair(struct kernel_parser *parser)
{
	struct token key, value;

	if (!msgpack_next_pair(&parser->pack, &key, &value))
		return false;
	parser->yaml = token_is(&key, "Kernels");
	if (!parser->yaml && !token_is(&key, "amdhsa.kernels"))
		return msgpack_skip(&parser->pack, &value);
	for (uint64_t i = 0; value.type == TOKEN_ARRAY && i < value.count; i++)
		if (!read_kernel(parser))
			return false;
	return value.type == TOKEN_ARRAY;
}

int kernels_visit(const struct metadata *metadata, const struct kernel_visitor *visitor)
{
	const struct code_object *object = metadata->object;
	struct kernel_parser parser = { .visitor = visitor };
	struct token map;
	bool ok = true;

	if (object->format != FORMAT_HSA || object->version > CODE_OBJECT_VERSION_MAX)
		return 0;
	if (!metadata->documents.len)
		return object_prefix_error(metadata->binary, object,
					   descriptors_visit(object, visitor));
	records_foreach(struct msgpack, document, metadata->documents) {
		parser.pack = *document;
		ok = ok && msgpack_next(&parser.pack, &map) && map.type == TOKEN_MAP;
		for (uint64_t i = 0; ok && i < map.count; i++)
			ok = read_top_pair(&parser);
	}
	buffer_free(&parser.args);
	buffer_free(&parser.spellings);
	return ok ? 0 : metadata_malformed(metadata);
}
