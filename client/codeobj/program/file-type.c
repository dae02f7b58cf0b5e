#include "client/codeobj/program/file-type.h"

#include "client/codeobj/program/tensile.h"
#include "client/codeobj/reader/walk.h"

#define MAGIC(text) text, sizeof(text) - 1

struct signature {
	size_t offset;
	const char *magic;
	size_t len;
	enum file_type type;
	const char *package;
};

static const struct signature signatures[] = {
	{ 0, MAGIC(MAGIC_BUNDLE), FILE_GPU_CODE, NULL },
	{ 0, MAGIC(MAGIC_COMPRESSED_BUNDLE), FILE_GPU_CODE, NULL },
	{ 0, MAGIC(MAGIC_OFFLOAD_BINARY), FILE_GPU_CODE, NULL },
	{ 0, MAGIC(MAGIC_KPACK), FILE_KPACK, NULL },
	{ 0, MAGIC(MAGIC_ARCHIVE "debian-binary"), FILE_PACKAGE,
	  "a Debian package; unpack it with dpkg -x" },
	{ 0, MAGIC("\xed\xab\xee\xdb"), FILE_PACKAGE, "an RPM package; unpack it with rpm2cpio" },
	{ 0, MAGIC("hsqs"), FILE_PACKAGE,
	  "a SquashFS image; mount it or unpack it with unsquashfs" },
	{ 32, MAGIC("SIF_MAGIC"), FILE_PACKAGE,
	  "an Apptainer image; unpack it with apptainer build --sandbox" },
	{ 0, MAGIC("7z\xbc\xaf\x27\x1c"), FILE_PACKAGE, "a 7-Zip archive; unpack it" },
	{ 0, MAGIC("PK\3\4"), FILE_ARCHIVE, NULL },
	{ 257, MAGIC("ustar"), FILE_ARCHIVE, NULL },
	{ 0, MAGIC("\x1f\x8b"), FILE_ARCHIVE, NULL },
	{ 0, MAGIC("BZh"), FILE_ARCHIVE, NULL },
	{ 0, MAGIC("\3757zXZ"), FILE_ARCHIVE, NULL },
	{ 0, MAGIC("\x28\xb5\x2f\xfd"), FILE_ARCHIVE, NULL },
};

static const struct signature *find_signature(const char *head)
{
	array_foreach(signature, signatures)
		if (!memcmp(head + signature->offset, signature->magic, signature->len))
			return signature;
	return NULL;
}

static enum file_type type_of_elf(const char *head)
{
	Elf64_Ehdr header;

	memcpy(&header, head, sizeof(header));
	if (!elf_is_64_bit_little_endian(&header))
		return FILE_FOREIGN;
	/* An object file is a step of a build, which no program loads. */
	if (header.e_type != ET_DYN && header.e_type != ET_EXEC)
		return FILE_OTHER;
	return header.e_machine == EM_AMDGPU ? FILE_GPU_CODE : FILE_HOST;
}

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

enum file_type file_type_of(const char *path, const char head[FILE_HEAD_BYTES])
{
	const struct signature *signature = find_signature(head);

	if (has_magic(head, ELFMAG))
		return type_of_elf(head);
	if (signature)
		return signature->type;
	if (tensile_is_readable_index(basename(path)))
		return FILE_TENSILE_INDEX;
	return ends_with(path, "/torch/version.py") ? FILE_PYTORCH : FILE_OTHER;
}

const char *file_type_package(const char head[FILE_HEAD_BYTES])
{
	const struct signature *signature = find_signature(head);

	return signature ? signature->package : NULL;
}
