/* Like the loader, this goes by the segments, which a file has even without its section table. */
#include "client/codeobj/program/dynamic.h"

#include "client/codeobj/program/name.h"
#include "client/codeobj/reader/elf.h"
#include "proto/util/alloc.h"

#include <stdlib.h>
#include <sys/param.h>

struct dynamic_parser {
	struct dynamic *dynamic;
	struct elf elf;
	struct buffer tags;
	struct span strings;
	size_t text_bytes;
};

/* Appends the string at the start of @span, with its NUL. */
static int read_string(struct dynamic_parser *parser, struct span span, struct buffer *out)
{
	char chunk[128];
	size_t len = sizeof(chunk);

	for (; len == sizeof(chunk); span = span_after(span, len)) {
		int r = span_peek(span, chunk, sizeof(chunk));

		if (r < 0)
			return r;
		len = strnlen(chunk, sizeof(chunk));
		if (len >= span.size)
			return span_corrupt(span, "a name in the dynamic section has no end");
		parser->text_bytes += len + 1;
		if (parser->text_bytes > DYNAMIC_TEXT_MAX)
			return span_too_big(span, "the names and paths that it gives pass the "
						  "limit of 1 MiB");
		buffer_add(out, chunk, len);
	}
	buffer_putc(out, '\0');
	return 0;
}

static int read_segment(struct dynamic_parser *parser, const Elf64_Phdr *segment)
{
	struct span file = parser->elf.span;

	if (segment->p_type == PT_DYNAMIC && !parser->tags.len)
		return span_load(file, segment->p_offset,
				 segment->p_filesz - segment->p_filesz % sizeof(Elf64_Dyn),
				 "the dynamic section", &parser->tags);
	if (segment->p_type != PT_INTERP || !segment->p_filesz)
		return 0;
	parser->dynamic->is_program = true;
	return read_string(parser, span_after(file, segment->p_offset), &parser->dynamic->needed);
}

/* Tables are given by the address at which they would be loaded. */
static struct span span_at(const struct dynamic_parser *parser, uint64_t address)
{
	struct span file = parser->elf.span;

	records_foreach(Elf64_Phdr, segment, parser->elf.segments)
		if (segment->p_type == PT_LOAD && address >= segment->p_vaddr &&
		    address - segment->p_vaddr < segment->p_filesz)
			return span_after(file, segment->p_offset + address - segment->p_vaddr);
	return span_after(file, file.size);
}

/* Each record of a list of versions says how far on the next one is, or 0. */
static struct span next_record(struct span span, uint32_t distance)
{
	return span_after(span, distance ? distance : span.size);
}

/* The lists add the offsets of their strings to @names. */
typedef int version_lister(struct span list, struct buffer *names);

static int list_needed_of(struct span list, Elf64_Word library, struct buffer *names)
{
	for (Elf64_Vernaux version; list.size; list = next_record(list, version.vna_next)) {
		int r = span_read(list, 0, &version, sizeof(version), "a symbol version");

		if (r < 0)
			return r;
		if (!(version.vna_flags & VER_FLG_WEAK))
			buffer_add(names, (Elf64_Word[]){ library, version.vna_name },
				   2 * sizeof(Elf64_Word));
	}
	return 0;
}

static int list_needed(struct span list, struct buffer *names)
{
	for (Elf64_Verneed library; list.size; list = next_record(list, library.vn_next)) {
		int r = span_read(list, 0, &library, sizeof(library), "a symbol version");

		if (r == 0)
			r = list_needed_of(span_after(list, library.vn_aux), library.vn_file,
					   names);
		if (r < 0)
			return r;
	}
	return 0;
}

static int list_defined(struct span list, struct buffer *names)
{
	for (Elf64_Verdef version; list.size; list = next_record(list, version.vd_next)) {
		Elf64_Verdaux first;
		int r = span_read(list, 0, &version, sizeof(version), "a symbol version");

		if (r == 0)
			r = span_read(list, version.vd_aux, &first, sizeof(first),
				      "a symbol version");
		if (r < 0)
			return r;
		buffer_add(names, &first.vda_name, sizeof(first.vda_name));
	}
	return 0;
}

/* The list is read before its strings, since going back and forth would cost a read for each. */
static int read_versions(struct dynamic_parser *parser, uint64_t address, version_lister *lister,
			 struct buffer *out)
{
	struct span list = span_at(parser, address);
	struct buffer names = { 0 };
	int r;

	list.size = MIN(list.size, DYNAMIC_TEXT_MAX);
	r = lister(list, &names);
	records_foreach(Elf64_Word, name, names)
		if (r == 0)
			r = read_string(parser, span_after(parser->strings, *name), out);
	buffer_free(&names);
	return r;
}

static int read_defined_versions(struct dynamic_parser *parser, uint64_t address)
{
	struct dynamic *dynamic = parser->dynamic;
	struct buffer names = { 0 };
	int r = read_versions(parser, address, list_defined, &names);

	if (r == 0) {
		json_decref(dynamic->versions);
		dynamic->versions = json_object();
		strings_foreach(name, names)
			name_set_add(dynamic->versions, name);
	}
	buffer_free(&names);
	return r;
}

static int replace_string(struct dynamic_parser *parser, struct span span, char **string)
{
	struct buffer text = { 0 };
	int r = read_string(parser, span, &text);

	free(*string);
	*string = r < 0 ? NULL : xstrdup(text.data);
	buffer_free(&text);
	return r;
}

static int read_tag(struct dynamic_parser *parser, const Elf64_Dyn *tag)
{
	struct dynamic *dynamic = parser->dynamic;
	struct span string = span_after(parser->strings, tag->d_un.d_val);

	switch (tag->d_tag) {
	case DT_NEEDED:
	case DT_FILTER:
		return read_string(parser, string, &dynamic->needed);
	case DT_SONAME:
		return replace_string(parser, string, &dynamic->soname);
	case DT_RPATH:
		return replace_string(parser, string, &dynamic->rpath);
	case DT_RUNPATH:
		return replace_string(parser, string, &dynamic->runpath);
	case DT_VERNEED:
		return read_versions(parser, tag->d_un.d_ptr, list_needed,
				     &dynamic->needed_versions);
	case DT_VERDEF:
		return read_defined_versions(parser, tag->d_un.d_ptr);
	case DT_FLAGS_1:
		dynamic->no_default_path = tag->d_un.d_val & DF_1_NODEFLIB;
		return 0;
	default:
		return 0;
	}
}

static int read_tags(struct dynamic_parser *parser)
{
	uint64_t strings = 0;
	int r = 0;

	records_foreach(Elf64_Dyn, tag, parser->tags) {
		if (tag->d_tag == DT_NULL)
			parser->tags.len = (size_t)((const char *)tag - parser->tags.data);
		if (tag->d_tag == DT_STRTAB)
			strings = tag->d_un.d_ptr;
	}
	parser->strings = span_at(parser, strings);
	records_foreach(Elf64_Dyn, tag, parser->tags)
		if (r == 0)
			r = read_tag(parser, tag);
	return r;
}

int dynamic_read(struct dynamic *dynamic, struct span span)
{
	struct dynamic_parser parser = { .dynamic = dynamic };
	Elf64_Ehdr header;
	int r = span_peek(span, &header, sizeof(header));

	*dynamic = (struct dynamic){ .machine = header.e_machine, .has_sections = header.e_shoff };
	if (r == 0)
		r = elf_open(&parser.elf, span, &header);
	if (r == 0)
		r = elf_read_segments(&parser.elf);
	records_foreach(Elf64_Phdr, segment, parser.elf.segments)
		if (r == 0)
			r = read_segment(&parser, segment);
	if (r == 0)
		r = read_tags(&parser);
	if (r < 0)
		dynamic->needed.len = dynamic->needed_versions.len = 0;
	elf_close(&parser.elf);
	buffer_free(&parser.tags);
	return r;
}

void dynamic_free(struct dynamic *dynamic)
{
	free(dynamic->soname);
	free(dynamic->rpath);
	free(dynamic->runpath);
	buffer_free(&dynamic->needed);
	buffer_free(&dynamic->needed_versions);
	json_decref(dynamic->versions);
}
