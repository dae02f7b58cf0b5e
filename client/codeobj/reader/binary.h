/* The GPU code in one file: where each code object lies, and what it is. Nothing here prints. */
#pragma once

#include "client/codeobj/reader/elf.h"
#include "client/codeobj/reader/packed.h"
#include "proto/rocm/target.h"

/* A PyTorch library has tens of thousands. */
#define BINARY_OBJECTS_MAX 262144
#define ENTRY_ID_MAX 1024

/* A file may unpack to this much, plus a multiple of its size. Real ratios are in the tens. */
#define UNPACKED_FLOOR (64 * MIB)
#define UNPACKED_RATIO_MAX 500

/* Compressed bundles are unpacked just to list them until they add up to this: some 10 ms. */
#define UNPACKED_EAGERLY_MAX (8 * MIB)

#define CODE_OBJECT_VERSION_MAX 6

enum container {
	CONTAINER_NONE, /* the file or archive member is the code object */
	CONTAINER_BUNDLE,
	CONTAINER_COMPRESSED_BUNDLE,
	CONTAINER_BUNDLE_SECTIONS,
	CONTAINER_OFFLOAD_BINARY,
	CONTAINER_EMBEDDED, /* found in a program's data */
	CONTAINER_KPACK,
};

enum format {
	FORMAT_UNREAD, /* still compressed: see object_identify() */
	FORMAT_HSA,
	FORMAT_PAL,
	FORMAT_MESA,
	FORMAT_BITCODE,
	FORMAT_SPIRV,
	FORMAT_OTHER, /* such as NVIDIA's images */
};

const char *container_name(enum container container);
const char *format_name(enum format format); /* NULL while unread */

/* Code objects of which a GPU needs one. A bare code object is a bundle of its own. */
struct bundle {
	enum container container;
	char *member;	 /* of an archive, or NULL; in a kpack archive, NAME#INDEX */
	bool registered; /* a program hands it to HIP when it starts, whether it uses it or not */
	struct packed_input *packed;
	unsigned int packed_version;
	size_t first, count; /* its range of binary.objects */
};

/* Whether it is one of clang's offload bundles, from which HIP chooses by the labels. */
static inline bool bundle_is_for_hip(const struct bundle *bundle)
{
	return bundle->container == CONTAINER_BUNDLE ||
	       bundle->container == CONTAINER_COMPRESSED_BUNDLE;
}

/* A target that is not known has an empty processor. */
struct code_object {
	size_t bundle;
	struct span span;
	struct packed_input *packed; /* if it is compressed by itself, as in a kpack archive */
	char *entry_id;		     /* the container's label as written, or NULL */
	uint64_t entry_end;	     /* where it ends in a bundle's table */
	struct target label;	     /* what it means */
	enum format format;
	struct target target; /* what the code itself says */
	unsigned int version, generic_version;
	Elf64_Ehdr header;
};

/* What a program or library has in place of its bundles once they are in kpack archives. */
struct kpack_reference {
	char *name; /* under which the archives keep its bundles */
	size_t bundle_count;
	struct buffer paths; /* of the archives, each with its NUL; they may hold KPACK_TARGET */
};

#define KPACK_TARGET "@GFXARCH@"

/* Adds @path to @out, with @target in place of KPACK_TARGET. */
void kpack_expand_path(const char *path, const char *target, struct buffer *out);

struct binary {
	struct code_object *objects;
	struct bundle *bundles;
	size_t object_count, bundle_count;
	bool dynamic;	 /* it is linked against libraries */
	bool debug_only; /* its GPU code was stripped */
	bool cuda;	 /* it has only code for NVIDIA GPUs */
	bool is_kpack, uses_kpack;
	struct kpack_reference kpack; /* if it uses kpack */
	/* The first part that may hold GPU code but cannot be read. The others are listed. */
	struct error unsupported;
	/* Why a call on this file or one of its code objects failed. */
	struct error err;

	struct input *input;
	int fd; /* -1 unless it opened the file itself */
	struct unpacker *unpacker;
	struct buffer archives; /* of the files from binary_follow_kpack() */
};

/* These fill in @binary, which must not move. binary_close() follows even if they fail. */
int binary_open(struct binary *binary, const char *path);
int binary_open_bytes(struct binary *binary, const void *bytes, size_t len);
void binary_close(struct binary *binary);

/* The same through a copy of a file's or memory's @input. It unpacks only the labels. */
int binary_open_input(struct binary *binary, const struct input *input);

/* Adds the code that the file at @path keeps in kpack archives, from all that are there. */
int binary_follow_kpack(struct binary *binary, const char *path);

/* Frees what only reading needs. The lists stay, but their spans can no longer be read. */
void binary_stop_reading(struct binary *binary);

/*
 * A copy of @binary that shares its lists, through which another thread can read the bundles that
 * it takes, one at a time. Only the copy's messages tell how that went.
 */
struct binary *binary_share(const struct binary *binary);
void binary_take_bundle(struct binary *copy, const struct bundle *bundle);
void binary_release_bundle(struct binary *copy);
void binary_unshare(struct binary *copy);

/* Records a part that cannot be read. Returns 0, since the rest still can be. */
int binary_unsupported(struct binary *binary, const char *format, ...) PRINTF(2);

/* What to say about a file in which no GPU code was found. */
const char *no_code_text(const struct binary *binary);
#define DEBUG_ONLY_TEXT                                                                            \
	"no GPU code: this file has only debug information; name the program or library that it "  \
	"belongs to"

/* The compressed stream that holds @object, or NULL. */
struct packed_input *object_stream(const struct binary *binary, const struct code_object *object);

/* Unpacks what is left of a bundle's compressed streams, to see that they are whole. */
int bundle_verify(const struct binary *binary, const struct bundle *bundle);

/* Reads the header of a code object that is still unread. */
int object_identify(struct binary *binary, struct code_object *object);

/* Names @object in the message of the failure @code, if that is one. Returns @code. */
int object_prefix_error(struct binary *binary, const struct code_object *object, int code);

bool object_is_elf(const struct code_object *object);

/* The code's own target, else its label's, else NULL. */
const struct target *object_target(const struct code_object *object);
