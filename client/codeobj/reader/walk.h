/* What the readers of containers share while they fill in a struct binary. */
#pragma once

#include "client/codeobj/reader/binary.h"

#define MAGIC_BUNDLE "__CLANG_OFFLOAD_BUNDLE__"
#define MAGIC_COMPRESSED_BUNDLE "CCOB"
#define MAGIC_OFFLOAD_BINARY "\x10\xff\x10\xad"
#define MAGIC_KPACK "KPAK"
#define MAGIC_CUDA "\x50\xed\x55\xba"
#define MAGIC_ARCHIVE "!<arch>\n"
#define MAGIC_BITCODE "BC\xc0\xde"
#define MAGIC_SPIRV "\x03\x02\x23\x07"

#define has_magic(bytes, magic) (memcmp(bytes, magic, sizeof(magic) - 1) == 0)

struct binary_walk {
	struct binary *binary;
	const char *member; /* of the archive being read */
	bool in_program;    /* within the sections of a file for the CPU */
	uint64_t unpacked_left, unpacked_eagerly_left;
	size_t object_capacity, bundle_capacity;
};

/* A kpack archive that stays open for the code objects that lie in it. */
struct archive_file {
	struct file_input *file;
};

/* Raises the limit on unpacked bytes by what a file of @input's size may unpack to. */
void walk_allow(struct binary_walk *walk, const struct input *input);

/* Makes a stream of the compressed @span, within that limit. */
int walk_open_stream(struct binary_walk *walk, struct span span, enum packing packing,
		     uint64_t unpacked_size, struct packed_input **out);

/* Whether a stream is small enough to be unpacked just to list it. If so, it is counted. */
bool walk_unpacks_now(struct binary_walk *walk, uint64_t unpacked_size);

/* Starts a bundle, which takes the objects added next. One that gets none is dropped. */
struct bundle *walk_add_bundle(struct binary_walk *walk, enum container container);
void walk_drop_empty_bundle(struct binary_walk *walk);
void bundle_free(struct bundle *bundle);

/* Sets the message for a file that is past BINARY_OBJECTS_MAX, and returns its code. */
int too_many_objects(struct span span);

/* @entry_id may be NULL. The result is valid until the next is added. */
int walk_add_object(struct binary_walk *walk, struct span span, const char *entry_id,
		    struct code_object **out);

/* Adds a bundle's entry under the target in its ID, unless it is the host's placeholder. */
int walk_add_entry(struct binary_walk *walk, struct span span, const char *entry_id,
		   uint64_t entry_end);

/* Identifies the objects of the current bundle. */
int walk_identify(struct binary_walk *walk);

/* A file or an archive member, of whichever kind its content shows. */
int walk_file(struct binary_walk *walk, struct span span);

int walk_archive(struct binary_walk *walk, struct span span);
int walk_kpack(struct binary_walk *walk, struct span span);
int walk_host_elf(struct binary_walk *walk, struct span span, const Elf64_Ehdr *header);

/* Reads the section that names a file's kpack archives. */
int kpack_read_reference(struct binary *binary, struct span span);

/* Plain and compressed bundles, or OffloadBinary images, one after another. */
int walk_bundles(struct binary_walk *walk, struct span span);
int walk_offload_binaries(struct binary_walk *walk, struct span span);

/* Adds the code objects that lie anywhere in @span to the current bundle. */
int walk_embedded(struct binary_walk *walk, struct span span);

/* Leaves @target alone if the module names no processor. Returns 1 if it is not for a GPU. */
int bitcode_read_target(struct span span, struct target *target);
