/* Tells what kind of file some bytes are, and builds the lists of their bundles and objects. */
#include "client/codeobj/reader/walk.h"

#include "proto/util/alloc.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

void bundle_free(struct bundle *bundle)
{
	free(bundle->member);
	free(bundle->packed);
}

void walk_drop_empty_bundle(struct binary_walk *walk)
{
	struct binary *binary = walk->binary;

	if (binary->bundle_count && !binary->bundles[binary->bundle_count - 1].count)
		bundle_free(&binary->bundles[--binary->bundle_count]);
}

int too_many_objects(struct span span)
{
	return span_too_big(span, "has more code objects than the limit of %d", BINARY_OBJECTS_MAX);
}

static void *make_room(void *array, size_t count, size_t *capacity, size_t item_size)
{
	if (count < *capacity)
		return array;
	*capacity = count * 2 + 1;
	return xreallocarray(array, *capacity, item_size);
}

struct bundle *walk_add_bundle(struct binary_walk *walk, enum container container)
{
	struct binary *binary = walk->binary;

	walk_drop_empty_bundle(walk);
	binary->bundles = make_room(binary->bundles, binary->bundle_count, &walk->bundle_capacity,
				    sizeof(*binary->bundles));
	binary->bundles[binary->bundle_count] = (struct bundle){
		.container = container,
		.member = walk->member ? xstrdup(walk->member) : NULL,
		.registered = walk->in_program,
		.first = binary->object_count,
	};
	return &binary->bundles[binary->bundle_count++];
}

int walk_add_object(struct binary_walk *walk, struct span span, const char *entry_id,
		    struct code_object **out)
{
	struct binary *binary = walk->binary;

	if (binary->object_count == BINARY_OBJECTS_MAX)
		return too_many_objects(span);
	binary->objects = make_room(binary->objects, binary->object_count, &walk->object_capacity,
				    sizeof(*binary->objects));
	*out = &binary->objects[binary->object_count++];
	**out = (struct code_object){ .bundle = binary->bundle_count - 1,
				      .span = span,
				      .entry_id = entry_id ? xstrdup(entry_id) : NULL };
	binary->bundles[binary->bundle_count - 1].count++;
	return 0;
}

int walk_add_entry(struct binary_walk *walk, struct span span, const char *entry_id,
		   uint64_t entry_end)
{
	struct target label = { 0 };
	struct code_object *object;
	struct error ignored;
	int r;

	/* An entry for another vendor's GPU is listed too, with no label. */
	if (target_parse(entry_id, strlen(entry_id), &label, &ignored) == 0 &&
	    label.abi == ABI_HOST)
		return 0;
	r = walk_add_object(walk, span, entry_id, &object);
	if (r < 0)
		return r;
	object->label = label;
	object->entry_end = entry_end;
	return 0;
}

int walk_open_stream(struct binary_walk *walk, struct span span, enum packing packing,
		     uint64_t unpacked_size, struct packed_input **out)
{
	if (unpacked_size > walk->unpacked_left)
		return span_too_big(span,
				    "compressed data declares %" PRIu64 " bytes; the limit for "
				    "a file is %" PRIu64 " MiB plus %d times its size",
				    unpacked_size, UNPACKED_FLOOR / MIB, UNPACKED_RATIO_MAX);
	walk->unpacked_left -= unpacked_size;
	if (!walk->binary->unpacker)
		walk->binary->unpacker = unpacker_new();
	*out = packed_input_new(walk->binary->unpacker, span, packing, unpacked_size);
	return 0;
}

bool walk_unpacks_now(struct binary_walk *walk, uint64_t unpacked_size)
{
	if (unpacked_size > walk->unpacked_eagerly_left)
		return false;
	walk->unpacked_eagerly_left -= unpacked_size;
	return true;
}

int walk_identify(struct binary_walk *walk)
{
	struct binary *binary = walk->binary;
	int r = 0;

	for (size_t i = binary->bundles[binary->bundle_count - 1].first;
	     r == 0 && i < binary->object_count; i++)
		r = object_identify(binary, &binary->objects[i]);
	return r;
}

static int walk_bare_object(struct binary_walk *walk, struct span span, const struct target *target)
{
	struct code_object *object;
	int r;

	walk_add_bundle(walk, CONTAINER_NONE);
	r = walk_add_object(walk, span, NULL, &object);
	if (r < 0)
		return r;
	if (target)
		object->target = *target;
	return walk_identify(walk);
}

static int walk_bitcode(struct binary_walk *walk, struct span span)
{
	struct target target = { 0 };
	int r = bitcode_read_target(span, &target);

	if (r > 0)
		return binary_unsupported(walk->binary, "bitcode for the CPU, as from -flto; name "
							"the linked program or library instead");
	return r < 0 ? r : walk_bare_object(walk, span, &target);
}

static int walk_elf(struct binary_walk *walk, struct span span, const Elf64_Ehdr *header)
{
	if (span.size > EI_DATA && !elf_is_64_bit_little_endian(header))
		return binary_unsupported(walk->binary, "a 32-bit or big-endian ELF file");
	if (header->e_machine == EM_AMDGPU)
		return walk_bare_object(walk, span, NULL);
	return walk_host_elf(walk, span, header);
}

static const char *name_unsupported(const char *start, size_t len)
{
	static const struct {
		const char *magic, *name;
	} formats[] = {
		{ "!<thin>\n", "a thin archive; name its members instead" },
		{ MAGIC_ARCHIVE, "an archive inside an archive; extract it first" },
		{ "MZ", "a Windows binary" },
		{ MAGIC_CUDA, "a CUDA fat binary" },
	};
	static const char text_bundle[] = MAGIC_BUNDLE "__START__";

	array_foreach(format, formats)
		if (!strncmp(start, format->magic, strlen(format->magic)))
			return format->name;
	if (memmem(start, len, text_bundle, sizeof(text_bundle) - 1))
		return "a bundle of text; compile it first";
	return NULL;
}

int walk_file(struct binary_walk *walk, struct span span)
{
	union {
		char bytes[128];
		Elf64_Ehdr header;
	} start;
	const char *unsupported;
	int r = span_peek(span, &start, sizeof(start));

	if (r < 0)
		return r;
	if (has_magic(&start, ELFMAG))
		return walk_elf(walk, span, &start.header);
	if (has_magic(&start, MAGIC_BUNDLE) || has_magic(&start, MAGIC_COMPRESSED_BUNDLE))
		return walk_bundles(walk, span);
	if (has_magic(&start, MAGIC_OFFLOAD_BINARY))
		return walk_offload_binaries(walk, span);
	if (has_magic(&start, MAGIC_KPACK) && !walk->member)
		return walk_kpack(walk, span);
	if (has_magic(&start, MAGIC_BITCODE))
		return walk_bitcode(walk, span);
	if (has_magic(&start, MAGIC_SPIRV))
		return walk_bare_object(walk, span, NULL);
	if (has_magic(&start, MAGIC_ARCHIVE) && !walk->member)
		return walk_archive(walk, span);
	walk->binary->cuda |= has_magic(&start, MAGIC_CUDA);
	unsupported = name_unsupported(start.bytes, sizeof(start));
	if (unsupported)
		return binary_unsupported(walk->binary, "%s", unsupported);
	/* Archives may hold anything beside their objects. */
	if (walk->member)
		return 0;
	return error_set(&walk->binary->err, -ENOEXEC,
			 "%s; name a compiled program, library, object or code object",
			 span.size ? "unsupported format: not ELF, an archive or an offload bundle"
				   : "the file is empty");
}

void walk_allow(struct binary_walk *walk, const struct input *input)
{
	walk->unpacked_left += UNPACKED_FLOOR + MIN(input->size, MIB * MIB) * UNPACKED_RATIO_MAX;
}
