/* What a code object is, from its first bytes. */
#include "client/codeobj/reader/walk.h"

#include <stdio.h>

enum {
	OSABI_HSA = 64,
	OSABI_PAL = 65,
	OSABI_MESA = 66,
};

enum {
	FLAGS_MACH = 0xff,
	FLAGS_XNACK_V2 = 0x1,
	FLAGS_XNACK_V3 = 0x100,
	FLAGS_SRAMECC_V3 = 0x200,
	FLAGS_XNACK_SHIFT = 8,
	FLAGS_SRAMECC_SHIFT = 10,
	FLAGS_GENERIC_VERSION_SHIFT = 24,
};

enum {
	NOTE_VERSION = 1,
	NOTE_HSAIL = 2,
	NOTE_ISA = 3,
};

struct isa_note {
	uint16_t vendor_len, architecture_len;
	uint32_t major, minor, stepping;
};

const char *format_name(enum format format)
{
	static const char *const names[] = {
		[FORMAT_HSA] = "hsa",	      [FORMAT_PAL] = "pal",	[FORMAT_MESA] = "mesa",
		[FORMAT_BITCODE] = "bitcode", [FORMAT_SPIRV] = "spirv", [FORMAT_OTHER] = "other",
	};

	return names[format];
}

bool object_is_elf(const struct code_object *object)
{
	return object->format == FORMAT_HSA || object->format == FORMAT_PAL ||
	       object->format == FORMAT_MESA;
}

const struct target *object_target(const struct code_object *object)
{
	if (*object->target.processor)
		return &object->target;
	return *object->label.processor ? &object->label : NULL;
}

int object_prefix_error(struct binary *binary, const struct code_object *object, int code)
{
	if (code == -EBADMSG && binary->bundles[object->bundle].container != CONTAINER_NONE)
		error_format(&binary->err, "bundle %zu%s%.80s: %s", object->bundle,
			     object->entry_id ? ", " : "", object->entry_id ? object->entry_id : "",
			     binary->err.message);
	return code;
}

/* Before v4 there is no "any": a processor that has the feature gets it on or off. */
static enum feature feature_from_bit(const struct target *target, bool set, unsigned int trait)
{
	if (set)
		return FEATURE_ON;
	return processor_has(target->processor, trait) ? FEATURE_OFF : FEATURE_UNSTATED;
}

static enum feature feature_from_field(uint32_t field)
{
	static const enum feature features[] = { FEATURE_UNSTATED, FEATURE_UNSTATED, FEATURE_OFF,
						 FEATURE_ON };

	return features[field & 3];
}

static void read_flags(struct code_object *object)
{
	uint32_t flags = object->header.e_flags;
	const struct processor *processor = processor_by_mach(flags & FLAGS_MACH);
	struct target *target = &object->target;

	if (processor)
		snprintf(target->processor, PROCESSOR_NAME_MAX, "%s", processor->name);
	else
		snprintf(target->processor, PROCESSOR_NAME_MAX, "unknown(0x%02x)",
			 flags & FLAGS_MACH);
	target->abi = object->format == FORMAT_HSA ? ABI_HSA : ABI_GRAPHICS;
	if (object->version >= 4) {
		target->xnack = feature_from_field(flags >> FLAGS_XNACK_SHIFT);
		target->sramecc = feature_from_field(flags >> FLAGS_SRAMECC_SHIFT);
	} else {
		target->xnack = feature_from_bit(target, flags & FLAGS_XNACK_V3, HAS_XNACK);
		target->sramecc = feature_from_bit(target, flags & FLAGS_SRAMECC_V3, HAS_SRAMECC);
	}
	if (object->version >= 6)
		object->generic_version = flags >> FLAGS_GENERIC_VERSION_SHIFT;
}

/* For v2, and v1 before it, the loader goes by notes and not by the flags. */
static int read_v2_notes(struct code_object *object, const struct buffer *notes)
{
	struct isa_note isa = { 0 };
	uint32_t version = 0;
	bool finalized = false;
	struct note note;

	for (size_t position = 0; elf_next_note(notes, &position, &note);) {
		if (strcmp(note.owner, "AMD") != 0)
			continue;
		if (note.type == NOTE_VERSION && note.len >= sizeof(version))
			memcpy(&version, note.bytes, sizeof(version));
		if (note.type == NOTE_ISA && note.len >= sizeof(isa))
			memcpy(&isa, note.bytes, sizeof(isa));
		finalized |= note.type == NOTE_HSAIL;
	}
	if (!version || version > 2 || !isa.major || (isa.major | isa.minor | isa.stepping) > 15)
		return span_corrupt(object->span, "a code object v2 lacks its version or ISA note");
	object->version = version;
	target_from_v2((struct gfx_version){ isa.major, isa.minor, isa.stepping }, &object->target);
	if (finalized)
		object->target.xnack = feature_from_bit(
			&object->target, object->header.e_flags & FLAGS_XNACK_V2, HAS_XNACK);
	return 0;
}

static int identify_v2(struct code_object *object, struct elf *elf)
{
	struct buffer notes = { 0 };
	int r = elf_load_notes(elf, &notes);

	if (r == 0)
		r = read_v2_notes(object, &notes);
	buffer_free(&notes);
	return r;
}

static int identify_elf(struct binary *binary, struct code_object *object, struct elf *elf)
{
	int r = elf_open(elf, object->span, &object->header);

	/* The tables are at the end, and going back from there restarts a compressed stream. */
	if (r == 0 && !object_stream(binary, object)) {
		r = elf_read_segments(elf);
		if (r == 0)
			r = elf_read_sections(elf);
	}
	if (r < 0)
		return r;
	if (object->format == FORMAT_HSA)
		object->version = object->header.e_ident[EI_ABIVERSION] + 2U;
	if (object->version == 2)
		return identify_v2(object, elf);
	if (object->version > CODE_OBJECT_VERSION_MAX)
		return binary_unsupported(binary, "code object v%u; try a newer gpuinfo",
					  object->version);
	read_flags(object);
	return 0;
}

static enum format format_of(const Elf64_Ehdr *start)
{
	if (has_magic(start, MAGIC_BITCODE))
		return FORMAT_BITCODE;
	if (has_magic(start, MAGIC_SPIRV))
		return FORMAT_SPIRV;
	if (!has_magic(start, ELFMAG) || !elf_is_64_bit_little_endian(start) ||
	    start->e_machine != EM_AMDGPU)
		return FORMAT_OTHER;
	switch (start->e_ident[EI_OSABI]) {
	case OSABI_HSA:
		return FORMAT_HSA;
	case OSABI_PAL:
		return FORMAT_PAL;
	case OSABI_MESA:
		return FORMAT_MESA;
	default:
		return FORMAT_OTHER;
	}
}

static int identify(struct binary *binary, struct code_object *object)
{
	struct elf elf;
	int r;

	object->format = format_of(&object->header);
	if (object->format == FORMAT_OTHER && !object->entry_id)
		return binary_unsupported(binary, "GPU code for an unknown ABI");
	if (object->format == FORMAT_OTHER && *object->label.processor)
		return binary_unsupported(binary,
					  "entry %.80s is not a code object, bitcode or SPIR-V",
					  object->entry_id);
	if (object->format == FORMAT_SPIRV && !object->entry_id)
		strcpy(object->target.processor, TARGET_SPIRV);
	if (!object_is_elf(object))
		return 0;
	r = identify_elf(binary, object, &elf);
	elf_close(&elf);
	return r;
}

int object_identify(struct binary *binary, struct code_object *object)
{
	int r;

	if (object->format != FORMAT_UNREAD)
		return 0;
	r = span_peek(object->span, &object->header, sizeof(object->header));
	if (r == 0)
		r = identify(binary, object);
	if (r < 0)
		object->format = FORMAT_UNREAD;
	return object_prefix_error(binary, object, r);
}
