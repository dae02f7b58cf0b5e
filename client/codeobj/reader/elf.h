/*
 * The tables of a 64-bit little-endian ELF file. libelf wants the whole image in memory or a
 * descriptor of its own, and these lie deep inside large files and compressed streams.
 */
#pragma once

#include "client/codeobj/reader/input.h"

#include <elf.h>

struct elf {
	struct span span;
	Elf64_Ehdr header;
	/* The furthest end of all that has been read about so far. */
	uint64_t extent;
	/* Empty until asked for. What they point at has been checked to lie inside @span. */
	struct buffer segments, sections;
};

bool elf_is_64_bit_little_endian(const Elf64_Ehdr *header);

/* Checks that the tables which @header names lie inside @span. elf_close() follows either way. */
int elf_open(struct elf *elf, struct span span, const Elf64_Ehdr *header);
void elf_close(struct elf *elf);

int elf_read_segments(struct elf *elf);
int elf_read_sections(struct elf *elf);

/* NULL if there is no such section. */
const Elf64_Shdr *elf_section(const struct elf *elf, uint64_t index);
struct span elf_section_span(const struct elf *elf, const Elf64_Shdr *section);

/* Loads the string table in section @index, and looks a name up in it: NULL if it is outside. */
int elf_load_strings(const struct elf *elf, uint64_t index, struct buffer *strings);
const char *elf_string(const struct buffer *strings, uint32_t offset);

struct note {
	const char *owner; /* "AMD", "AMDGPU" or "" for any other */
	uint32_t type;
	const char *bytes;
	size_t len;
};

/* Appends all notes to @notes, and checks them so that elf_next_note() cannot fail. */
int elf_load_notes(struct elf *elf, struct buffer *notes);

/* Reads the note at *position and moves past it. False at the end. */
bool elf_next_note(const struct buffer *notes, size_t *position, struct note *out);
