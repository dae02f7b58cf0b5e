/* The content of a note, in a sound code object: as MessagePack, twice, as YAML and as PAL's. */
#include "codeobj-read.h"
#include "fuzz.h"

static void add_note(struct buffer *file, const char *owner, uint32_t type, const uint8_t *data,
		     size_t size)
{
	Elf64_Nhdr header = { (uint32_t)strlen(owner), (uint32_t)size, type };

	buffer_add(file, &header, sizeof(header));
	buffer_puts(file, owner);
	buffer_pad(file, -file->len % 4);
	buffer_add(file, data, size);
	buffer_pad(file, -file->len % 4);
}

static void read_notes(const char *owner, uint32_t type, int copies, const uint8_t *data,
		       size_t size)
{
	struct {
		Elf64_Ehdr header;
		Elf64_Phdr notes;
	} start = { .header = { .e_ident = ELFMAG "\x02\x01\x01\x40\x03",
				.e_machine = EM_AMDGPU,
				.e_phoff = sizeof(Elf64_Ehdr),
				.e_phentsize = sizeof(Elf64_Phdr),
				.e_phnum = 1 },
		    .notes = { .p_type = PT_NOTE, .p_offset = sizeof(start) } };
	struct buffer file = { 0 };

	buffer_pad(&file, sizeof(start));
	while (copies--)
		add_note(&file, owner, type, data, size);
	start.notes.p_filesz = file.len - sizeof(start);
	memcpy(file.data, &start, sizeof(start));
	read_everything(file.data, file.len);
	buffer_free(&file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_notes("AMDGPU", 32, 2, data, size);
	read_notes("AMD", 10, 1, data, size);
	read_notes("AMD", 12, 1, data, size < 64 ? size : 64);
	return 0;
}
