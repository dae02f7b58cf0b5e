/* The places where a program, library or object for the CPU keeps its GPU code. */
#include "client/codeobj/reader/walk.h"
#include "proto/util/text.h"

#include <sys/param.h>

#define SHT_LLVM_OFFLOADING 0x6fff4c0b
#define MAGIC_KPACK_RECORD "HIPK"
#define REGISTRATION_BYTES 24

struct host_elf {
	struct binary_walk *walk;
	struct elf elf;
	struct buffer names;
};

/* Does its work on the sections that it recognises, and returns 0 for the others. */
typedef int section_reader(struct host_elf *host, const Elf64_Shdr *section, const char *name);

static int each_section(struct host_elf *host, section_reader *reader)
{
	records_foreach(Elf64_Shdr, section, host->elf.sections) {
		const char *name = elf_string(&host->names, section->sh_name);
		int r = name ? reader(host, section, name)
			     : span_corrupt(host->elf.span, "an ELF section has no valid name");

		if (r < 0)
			return r;
	}
	return 0;
}

static int read_kpack_reference(struct host_elf *host, const Elf64_Shdr *section, const char *name)
{
	struct binary *binary = host->walk->binary;

	if (strcmp(name, ".rocm_kpack_ref") != 0)
		return 0;
	if (host->walk->member || binary->uses_kpack)
		return binary_unsupported(binary,
					  "several parts keep their code in kpack archives");
	binary->debug_only |= section->sh_type == SHT_NOBITS;
	if (section->sh_type == SHT_NOBITS)
		return 0;
	return kpack_read_reference(binary, elf_section_span(&host->elf, section));
}

/* There is a record for each bundle, which tells whether that is in a kpack archive. */
static int read_registration(struct host_elf *host, struct span span)
{
	struct binary *binary = host->walk->binary;
	char magic[sizeof(MAGIC_KPACK_RECORD)];
	int r = span_peek(span, magic, sizeof(magic));

	if (r < 0 || !has_magic(magic, MAGIC_KPACK_RECORD))
		return r;
	if (!binary->uses_kpack)
		return binary_unsupported(binary,
					  "it does not name the kpack archives that it uses");
	if (span.size / REGISTRATION_BYTES > BINARY_OBJECTS_MAX)
		return span_too_big(span, "has more bundles than the limit of %d",
				    BINARY_OBJECTS_MAX);
	binary->kpack.bundle_count = span.size / REGISTRATION_BYTES;
	return 0;
}

static bool is_fat_binary(const char *name)
{
	return !strcmp(name, ".hip_fatbin");
}

static bool is_offloading(const Elf64_Shdr *section, const char *name)
{
	return section->sh_type == SHT_LLVM_OFFLOADING || text_after(name, ".llvm.offloading");
}

static int read_containers(struct host_elf *host, const Elf64_Shdr *section, const char *name)
{
	struct span span = elf_section_span(&host->elf, section);
	struct binary *binary = host->walk->binary;

	binary->dynamic |= section->sh_type == SHT_DYNAMIC;
	if (!strcmp(name, ".hipFatBinSegment"))
		return read_registration(host, span);
	if (is_fat_binary(name) ? binary->uses_kpack : !is_offloading(section, name))
		return 0;
	binary->debug_only |= section->sh_type == SHT_NOBITS;
	if (!span.size)
		return 0;
	return (is_fat_binary(name) ? walk_bundles : walk_offload_binaries)(host->walk, span);
}

static int read_bundle_section(struct host_elf *host, const Elf64_Shdr *section, const char *name)
{
	const char *entry_id = text_after(name, MAGIC_BUNDLE);

	if (!entry_id)
		return 0;
	if (strnlen(entry_id, ENTRY_ID_MAX + 1) > ENTRY_ID_MAX)
		return span_corrupt(host->elf.span, "a bundle's entry ID has over %d bytes",
				    ENTRY_ID_MAX);
	return walk_add_entry(host->walk, elf_section_span(&host->elf, section), entry_id, 0);
}

static int read_data(struct host_elf *host, const Elf64_Shdr *section, const char *name)
{
	if (section->sh_type != SHT_PROGBITS ||
	    (section->sh_flags & (SHF_ALLOC | SHF_EXECINSTR)) != SHF_ALLOC || is_fat_binary(name) ||
	    is_offloading(section, name) || text_after(name, ".eh_frame"))
		return 0;
	return walk_embedded(host->walk, elf_section_span(&host->elf, section));
}

static int report_unsupported(struct host_elf *host, UNUSED const Elf64_Shdr *section,
			      const char *name)
{
	if (text_after(name, ".gnu.offload_lto_"))
		binary_unsupported(host->walk->binary,
				   "GCC compiles its GPU code when linking; "
				   "name the linked program or library instead");
	if (!strcmp(name, ".nv_fatbin")) {
		host->walk->binary->cuda = true;
		binary_unsupported(host->walk->binary, "it holds CUDA code, for NVIDIA GPUs");
	}
	return 0;
}

static int collect_bundle(struct host_elf *host, enum container container, section_reader *reader)
{
	int r;

	walk_add_bundle(host->walk, container);
	r = each_section(host, reader);
	return r < 0 ? r : walk_identify(host->walk);
}

static int read_sections(struct host_elf *host)
{
	const struct binary *binary = host->walk->binary;
	size_t known = binary->object_count;
	uint32_t names = host->elf.header.e_shstrndx;
	int r;

	if (names == SHN_XINDEX)
		names = elf_section(&host->elf, 0)->sh_link;
	r = elf_load_strings(&host->elf, names, &host->names);
	if (r == 0)
		r = each_section(host, read_kpack_reference);
	if (r == 0)
		r = each_section(host, read_containers);
	if (r == 0 && binary->uses_kpack && !binary->kpack.bundle_count)
		r = span_corrupt(host->elf.span, "it names kpack archives, but no bundle in them");
	if (r == 0)
		r = collect_bundle(host, CONTAINER_BUNDLE_SECTIONS, read_bundle_section);
	if (r == 0)
		r = collect_bundle(host, CONTAINER_EMBEDDED, read_data);
	if (r == 0 && binary->object_count == known)
		r = each_section(host, report_unsupported);
	return r;
}

/* Uncompressed code can still be found, but not how it was bundled. */
static int read_without_sections(struct host_elf *host)
{
	int r;

	binary_unsupported(host->walk->binary, "its section table has been removed, so bundles "
					       "cannot be found; name a copy that has one");
	walk_add_bundle(host->walk, CONTAINER_EMBEDDED);
	r = walk_embedded(host->walk, host->elf.span);
	return r < 0 ? r : walk_identify(host->walk);
}

int walk_host_elf(struct binary_walk *walk, struct span span, const Elf64_Ehdr *header)
{
	struct host_elf host = { .walk = walk };
	int r = elf_open(&host.elf, span, header);

	walk->in_program = true;
	if (r == 0)
		r = elf_read_sections(&host.elf);
	if (r == 0)
		r = host.elf.sections.len ? read_sections(&host) : read_without_sections(&host);
	walk->in_program = false;
	elf_close(&host.elf);
	buffer_free(&host.names);
	return r;
}
