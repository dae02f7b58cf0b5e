#include "client/codeobj/reader/elf.h"

#include <sys/param.h>

#define NOTE_ALIGN 4

bool elf_is_64_bit_little_endian(const Elf64_Ehdr *header)
{
	return header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB;
}

static int check_range(struct elf *elf, uint64_t offset, uint64_t size, const char *what)
{
	int r = size ? span_slice(elf->span, offset, size, what, NULL) : 0;

	if (r == 0 && size)
		elf->extent = MAX(elf->extent, offset + size);
	return r;
}

int elf_open(struct elf *elf, struct span span, const Elf64_Ehdr *header)
{
	int r;

	*elf = (struct elf){ .span = span, .header = *header };
	r = check_range(elf, 0, sizeof(*header), "the ELF header");
	if (r < 0)
		return r;
	if ((header->e_phnum && header->e_phentsize != sizeof(Elf64_Phdr)) ||
	    (header->e_shoff && header->e_shentsize != sizeof(Elf64_Shdr)))
		return span_corrupt(span, "the ELF header gives a wrong size for table entries");
	r = check_range(elf, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr),
			"the ELF segment table");
	if (r < 0 || !header->e_shoff)
		return r;
	return check_range(elf, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr),
			   "the ELF section table");
}

void elf_close(struct elf *elf)
{
	buffer_free(&elf->segments);
	buffer_free(&elf->sections);
}

int elf_read_segments(struct elf *elf)
{
	int r;

	if (elf->segments.len || !elf->header.e_phnum)
		return 0;
	r = span_load(elf->span, elf->header.e_phoff, elf->header.e_phnum * sizeof(Elf64_Phdr),
		      "the ELF segment table", &elf->segments);
	records_foreach(Elf64_Phdr, segment, elf->segments)
		if (r == 0)
			r = check_range(elf, segment->p_offset, segment->p_filesz,
					"an ELF segment");
	return r;
}

static bool has_bytes(const Elf64_Shdr *section)
{
	return section->sh_type != SHT_NULL && section->sh_type != SHT_NOBITS;
}

int elf_read_sections(struct elf *elf)
{
	static const char what[] = "the ELF section table";
	Elf64_Shdr first = { .sh_size = elf->header.e_shnum };
	int r = 0;

	if (elf->sections.len || !elf->header.e_shoff)
		return 0;
	/* A count too large for the header is kept in the first section. */
	if (!elf->header.e_shnum)
		r = span_read(elf->span, elf->header.e_shoff, &first, sizeof(first), what);
	if (r == 0)
		r = span_load(elf->span, elf->header.e_shoff,
			      MIN(first.sh_size, UINT32_MAX) * sizeof(first), what, &elf->sections);
	records_foreach(Elf64_Shdr, section, elf->sections)
		if (r == 0 && has_bytes(section))
			r = check_range(elf, section->sh_offset, section->sh_size,
					"an ELF section");
	return r;
}

const Elf64_Shdr *elf_section(const struct elf *elf, uint64_t index)
{
	if (index >= elf->sections.len / sizeof(Elf64_Shdr))
		return NULL;
	return (const Elf64_Shdr *)elf->sections.data + index;
}

static struct span part(const struct elf *elf, uint64_t offset, uint64_t size)
{
	struct span span = span_after(elf->span, offset);

	span.size = size;
	return span;
}

struct span elf_section_span(const struct elf *elf, const Elf64_Shdr *section)
{
	return part(elf, section->sh_offset, has_bytes(section) ? section->sh_size : 0);
}

static struct span segment_span(const struct elf *elf, const Elf64_Phdr *segment)
{
	return part(elf, segment->p_offset, segment->p_filesz);
}

int elf_load_strings(const struct elf *elf, uint64_t index, struct buffer *strings)
{
	const Elf64_Shdr *section = elf_section(elf, index);
	int r;

	if (!section || section->sh_type != SHT_STRTAB)
		return span_corrupt(elf->span, "an ELF string table is missing");
	r = span_load(elf->span, section->sh_offset, section->sh_size, "an ELF string table",
		      strings);
	buffer_text(strings);
	return r;
}

const char *elf_string(const struct buffer *strings, uint32_t offset)
{
	return offset < strings->len ? strings->data + offset : NULL;
}

static const char *known_owner(const char *name, size_t size)
{
	static const char *const owners[] = { "AMD", "AMDGPU" };
	size_t len = strnlen(name, size);

	array_foreach(owner, owners)
		if (strlen(*owner) == len && !memcmp(*owner, name, len))
			return *owner;
	return "";
}

bool elf_next_note(const struct buffer *notes, size_t *position, struct note *out)
{
	uint64_t name = *position + sizeof(Elf64_Nhdr), content;
	Elf64_Nhdr header;

	if (name > notes->len)
		return false;
	memcpy(&header, notes->data + *position, sizeof(header));
	content = name + roundup((uint64_t)header.n_namesz, NOTE_ALIGN);
	if (content + header.n_descsz > notes->len)
		return false;
	*out = (struct note){ known_owner(notes->data + name, header.n_namesz), header.n_type,
			      notes->data + content, header.n_descsz };
	*position = content + roundup((uint64_t)header.n_descsz, NOTE_ALIGN);
	return true;
}

static int add_notes(struct span span, struct buffer *notes)
{
	size_t position = notes->len;
	struct note note;
	int r = span_load(span, 0, span.size, "the metadata", notes);

	if (r < 0)
		return r;
	while (elf_next_note(notes, &position, &note))
		continue;
	if (position + sizeof(Elf64_Nhdr) <= notes->len)
		return span_corrupt(span, "an ELF note runs past the end of its section");
	/* Ends on the last note's padding, for more to follow. */
	if (position > notes->len)
		buffer_pad(notes, position - notes->len);
	notes->len = position;
	return 0;
}

/* Segments first: their table precedes the notes, which spares a compressed stream a restart. */
int elf_load_notes(struct elf *elf, struct buffer *notes)
{
	int r = elf_read_segments(elf);

	records_foreach(Elf64_Phdr, segment, elf->segments)
		if (r == 0 && segment->p_type == PT_NOTE)
			r = add_notes(segment_span(elf, segment), notes);
	if (r < 0 || notes->len)
		return r;
	r = elf_read_sections(elf);
	records_foreach(Elf64_Shdr, section, elf->sections)
		if (r == 0 && section->sh_type == SHT_NOTE)
			r = add_notes(elf_section_span(elf, section), notes);
	return r;
}
