/* Code objects kept as plain arrays in a program's data, as GCC and ROCr keep theirs. */
#include "client/codeobj/reader/walk.h"

#include <sys/param.h>

/* 64-bit, little-endian, version 1, for HSA. */
#define MAGIC_CODE_OBJECT ELFMAG "\x02\x01\x01\x40"
#define MAGIC_LEN (sizeof(MAGIC_CODE_OBJECT) - 1)

/* Moves the start of @span to the next magic, or to its end. */
static int skip_to_magic(struct span *span)
{
	/* The first reads are short, since the next code object may be near. */
	for (size_t most = 256; span->size >= MAGIC_LEN; most = MIN(most * 2, 65536)) {
		char chunk[65536];
		size_t len = MIN(most, span->size);
		int r = span_read(*span, 0, chunk, len, "data");
		const char *found = r < 0 ? NULL : memmem(chunk, len, MAGIC_CODE_OBJECT, MAGIC_LEN);

		*span = span_after(*span, found ? (size_t)(found - chunk) : len - MAGIC_LEN + 1);
		if (r < 0 || found)
			return r;
	}
	span->size = 0;
	return 0;
}

/* Nothing records the size of the array. Sets *size to 0 if the magic was there by chance. */
static int measure(struct span span, uint64_t *size)
{
	Elf64_Ehdr header;
	struct elf elf;
	int r = span_peek(span, &header, sizeof(header));

	*size = 0;
	if (r < 0 || header.e_machine != EM_AMDGPU || (!header.e_phnum && !header.e_shnum))
		return r;
	r = elf_open(&elf, span, &header);
	if (r == 0)
		r = elf_read_segments(&elf);
	if (r == 0)
		r = elf_read_sections(&elf);
	if (r == 0)
		*size = elf.extent;
	elf_close(&elf);
	return r == -EBADMSG ? 0 : r;
}

int walk_embedded(struct binary_walk *walk, struct span span)
{
	int r = skip_to_magic(&span);

	while (r == 0 && span.size) {
		struct span image = span;
		struct code_object *object;

		r = measure(span, &image.size);
		if (r == 0 && image.size)
			r = walk_add_object(walk, image, NULL, &object);
		span = span_after(span, MAX(image.size, MAGIC_LEN));
		if (r == 0)
			r = skip_to_magic(&span);
	}
	return r;
}
