/* Kernels written in assembly may have no metadata, only a symbol and a descriptor. */
#include "client/codeobj/reader/kernel.h"

#define STT_AMDGPU_HSA_KERNEL 10
#define DESCRIPTOR_SUFFIX ".kd"

struct descriptor {
	uint32_t lds_bytes, scratch_bytes, kernarg_bytes;
	char unused[44];
	uint16_t properties;
	char more_unused[6];
};

enum {
	PROPERTY_WAVE32 = 1 << 10,
	PROPERTY_DYNAMIC_STACK = 1 << 11,
};

/* The start of amd_kernel_code_t. */
struct descriptor_v2 {
	char unused[60];
	uint32_t scratch_bytes, lds_bytes, gds_bytes, kernarg_bytes, kernarg_high, fbarriers;
	uint16_t sgprs, vgprs;
};

static int read_descriptor(const struct elf *elf, const Elf64_Sym *symbol, void *out, size_t len)
{
	const Elf64_Shdr *section = elf_section(elf, symbol->st_shndx);

	if (!section)
		return span_corrupt(elf->span, "a kernel's symbol is in no section");
	return span_read(elf_section_span(elf, section), symbol->st_value - section->sh_addr, out,
			 len, "a kernel descriptor");
}

static int describe(const struct elf *elf, const Elf64_Sym *symbol, struct kernel *kernel)
{
	struct descriptor descriptor = { 0 };
	int r = read_descriptor(elf, symbol, &descriptor, sizeof(descriptor));

	kernel->name.len -= strlen(DESCRIPTOR_SUFFIX);
	kernel->lds_bytes = descriptor.lds_bytes;
	kernel->scratch_bytes = descriptor.scratch_bytes;
	kernel->kernarg_bytes = descriptor.kernarg_bytes;
	kernel->wavefront_size = descriptor.properties & PROPERTY_WAVE32 ? 32 : 64;
	kernel->dynamic_stack = (descriptor.properties & PROPERTY_DYNAMIC_STACK) != 0;
	return r;
}

static int describe_v2(const struct elf *elf, const Elf64_Sym *symbol, struct kernel *kernel)
{
	struct descriptor_v2 descriptor = { 0 };
	int r = read_descriptor(elf, symbol, &descriptor, sizeof(descriptor));

	kernel->lds_bytes = descriptor.lds_bytes;
	kernel->scratch_bytes = descriptor.scratch_bytes;
	kernel->kernarg_bytes = descriptor.kernarg_bytes;
	kernel->sgprs = descriptor.sgprs;
	kernel->vgprs = descriptor.vgprs;
	kernel->wavefront_size = 64;
	return r;
}

static bool names_descriptor(struct slice name)
{
	size_t len = strlen(DESCRIPTOR_SUFFIX);

	return name.len > len && !strcmp(name.bytes + name.len - len, DESCRIPTOR_SUFFIX);
}

static int visit_symbol(const struct elf *elf, const Elf64_Sym *symbol, const char *name,
			const struct kernel_visitor *visitor)
{
	bool v2 = ELF64_ST_TYPE(symbol->st_info) == STT_AMDGPU_HSA_KERNEL;
	struct kernel kernel = { 0 };
	int r;

	if (symbol->st_shndx == SHN_UNDEF || (!v2 && symbol->st_size != sizeof(struct descriptor)))
		return 0;
	if (!name)
		return span_corrupt(elf->span, "an ELF symbol has no valid name");
	properties_clear(kernel_properties, &kernel);
	kernel.name = (struct slice){ name, strlen(name) };
	r = input_count_read(elf->span.input, kernel.name.len);
	if (r < 0 || (!v2 && !names_descriptor(kernel.name)))
		return r;
	r = (v2 ? describe_v2 : describe)(elf, symbol, &kernel);
	if (r == 0)
		visitor->on_kernel(&kernel, visitor->context);
	return r;
}

static const Elf64_Shdr *find_symbols(const struct elf *elf)
{
	const Elf64_Shdr *found = NULL;

	records_foreach(Elf64_Shdr, section, elf->sections)
		if (section->sh_type == SHT_SYMTAB || (section->sh_type == SHT_DYNSYM && !found))
			found = section;
	return found;
}

static int visit_symbols(const struct elf *elf, const struct kernel_visitor *visitor)
{
	const Elf64_Shdr *table = find_symbols(elf);
	struct buffer names = { 0 };
	Elf64_Sym symbol;
	int r;

	if (!table)
		return 0;
	r = elf_load_strings(elf, table->sh_link, &names);
	for (uint64_t at = 0; r == 0 && at < table->sh_size; at += sizeof(symbol)) {
		r = span_read(elf_section_span(elf, table), at, &symbol, sizeof(symbol),
			      "an ELF symbol");
		if (r == 0)
			r = visit_symbol(elf, &symbol, elf_string(&names, symbol.st_name), visitor);
	}
	buffer_free(&names);
	return r;
}

/* This reads a copy in memory, since symbols lead back and forth and the input may be a stream. */
int descriptors_visit(const struct code_object *object, const struct kernel_visitor *visitor)
{
	struct buffer copy = { 0 };
	struct memory_input memory;
	struct elf elf = { 0 };
	int r = span_load(object->span, 0, object->span.size, "a code object without metadata",
			  &copy);

	memory_input_init(&memory, copy.data, copy.len, object->span.input->err);
	if (r == 0)
		r = elf_open(&elf, span_of(&memory.input), &object->header);
	if (r == 0)
		r = elf_read_sections(&elf);
	if (r == 0)
		r = visit_symbols(&elf, visitor);
	elf_close(&elf);
	buffer_free(&copy);
	return r;
}
