#include "daemon/probe/rodata.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* The @len bytes at @offset in the file, or NULL if it is too short. */
static const char *peek(const struct rodata *rodata, uint64_t offset, uint64_t len)
{
	if (offset > rodata->file_len || len > rodata->file_len - offset)
		return NULL;
	return rodata->file + offset;
}

static bool read_section(const struct rodata *rodata, const Elf64_Ehdr *header, size_t index,
			 Elf64_Shdr *out)
{
	const char *bytes = peek(rodata, header->e_shoff + index * sizeof(*out), sizeof(*out));

	if (!bytes || index >= header->e_shnum)
		return false;
	memcpy(out, bytes, sizeof(*out));
	return true;
}

static bool find_section(struct rodata *rodata)
{
	static const char wanted[] = ".rodata";
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)peek(rodata, 0, sizeof(*header));
	Elf64_Shdr names, section;

	if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    !read_section(rodata, header, header->e_shstrndx, &names))
		return false;
	for (size_t i = 0; read_section(rodata, header, i, &section); i++) {
		const char *name = peek(rodata, names.sh_offset + section.sh_name, sizeof(wanted));

		if (name && !memcmp(name, wanted, sizeof(wanted))) {
			rodata->bytes = peek(rodata, section.sh_offset, section.sh_size);
			rodata->len = section.sh_size;
			return rodata->bytes != NULL;
		}
	}
	return false;
}

bool rodata_map(const char *path, struct rodata *out)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat st = { 0 };

	if (fd < 0)
		return false;
	fstat(fd, &st);
	out->file_len = (size_t)st.st_size;
	out->file = mmap(NULL, out->file_len, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (out->file == MAP_FAILED)
		return false;
	if (find_section(out))
		return true;
	rodata_unmap(out);
	return false;
}

void rodata_unmap(struct rodata *rodata)
{
	munmap(rodata->file, rodata->file_len);
}
