/* A code object's metadata notes: YAML in v2, MessagePack from v3, and PAL's two forms. */
#pragma once

#include "client/codeobj/reader/binary.h"
#include "client/codeobj/reader/msgpack.h"

/* Real notes have four or five. */
#define METADATA_TOP_KEYS_MAX 1024

/* A zeroed struct is ready to load, and can be loaded again to reuse its memory. */
struct metadata {
	struct binary *binary;
	const struct code_object *object;
	struct buffer notes;
	struct buffer converted; /* the YAML notes, as MessagePack */
	struct buffer documents; /* of struct msgpack, one for each note: linking keeps them all */
};

/* Identifies @object and reads its notes. Bitcode and the like have none. */
int metadata_load(struct metadata *metadata, struct binary *binary, struct code_object *object);
void metadata_free(struct metadata *metadata);

/* Sets the message for MessagePack that does not parse, and returns its code. */
int metadata_malformed(const struct metadata *metadata);

/* Reads amdhsa.target, which can name a processor that is newer than our table. */
bool metadata_target(const struct metadata *metadata, struct target *out);

/* Adds all notes as one JSON object, or nothing if there are none or it fails. */
int metadata_add_json(const struct metadata *metadata, struct buffer *out);

/* Adds the pairs of an old PAL note to a JSON array. */
void pal_add_json(const struct note *note, struct buffer *out);
