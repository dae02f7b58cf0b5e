/* LLVM's OffloadBinary, which OpenMP and clang's new offload driver write. */
#include "client/codeobj/reader/walk.h"
#include "proto/util/text.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#define OFFLOAD_VERSION_MAX 2
#define OFFLOAD_STRINGS_MAX 256
#define OFFLOAD_NO_IMAGE 1 /* a flag of version 2 */
#define VALUE_MAX 256

struct offload_header {
	char magic[sizeof(MAGIC_OFFLOAD_BINARY) - 1];
	uint32_t version;
	uint64_t size, entry_offset;
	uint64_t entry_count; /* in version 1, the size of the only entry */
};

struct offload_entry {
	uint16_t image_kind, producer;
	uint32_t flags;
	uint64_t strings_offset, string_count, image_offset, image_size;
};

struct offload_string {
	uint64_t key_offset, value_offset;
	uint64_t value_len; /* from version 2 */
};

struct description {
	char triple[VALUE_MAX], arch[VALUE_MAX];
};

/* Reads up to @len bytes, or to a NUL. */
static int read_text(struct span span, uint64_t offset, uint64_t len, char *out, size_t size)
{
	int r = span_slice(span, offset, 0, "an OffloadBinary string", NULL);

	len = MIN(len, size - 1);
	out[len] = '\0';
	return r < 0 ? r : span_peek(span_after(span, offset), out, len);
}

static int read_string(struct span span, uint64_t offset, size_t size, struct description *out)
{
	struct offload_string string = { .value_len = UINT64_MAX };
	char key[sizeof("triple") + 1] = "";
	int r = span_read(span, offset, &string, size, "an OffloadBinary string table");

	if (r == 0)
		r = read_text(span, string.key_offset, UINT64_MAX, key, sizeof(key));
	if (r < 0 || (strcmp(key, "triple") != 0 && strcmp(key, "arch") != 0))
		return r;
	return read_text(span, string.value_offset, string.value_len,
			 *key == 't' ? out->triple : out->arch, VALUE_MAX);
}

static int describe(struct span span, const struct offload_entry *entry, uint32_t version,
		    struct description *out)
{
	size_t size = version == 1 ? offsetof(struct offload_string, value_len)
				   : sizeof(struct offload_string);
	int r = 0;

	if (entry->string_count > OFFLOAD_STRINGS_MAX)
		return span_too_big(span,
				    "an OffloadBinary has %" PRIu64 " strings; the limit is %d",
				    entry->string_count, OFFLOAD_STRINGS_MAX);
	for (uint64_t i = 0; r == 0 && i < entry->string_count; i++)
		r = read_string(span, entry->strings_offset + i * size, size, out);
	return r;
}

static const char *producer_name(uint16_t producer)
{
	/* HIP was renumbered without a change of version. */
	static const char *const names[] = { "none", "openmp", "cuda", "hip", "hip" };

	return producer < ARRAY_SIZE(names) ? names[producer] : "unknown";
}

static int read_entry(struct binary_walk *walk, struct span span, uint64_t offset, uint32_t version)
{
	struct description image = { 0 };
	struct offload_entry entry;
	struct code_object *object;
	struct span payload = { 0 };
	struct error ignored;
	char id[ENTRY_ID_MAX];
	int r = span_read(span, offset, &entry, sizeof(entry), "an OffloadBinary entry");

	if (r < 0 || (version > 1 && entry.flags & OFFLOAD_NO_IMAGE))
		return r;
	r = describe(span, &entry, version, &image);
	if (r == 0)
		r = span_slice(span, entry.image_offset, entry.image_size, "an OffloadBinary image",
			       &payload);
	if (r < 0)
		return r;
	snprintf(id, sizeof(id), "%s %s %s", producer_name(entry.producer), image.triple,
		 image.arch);
	r = walk_add_object(walk, payload, id, &object);
	if (r == 0 && strstr(image.triple, "-amdhsa"))
		target_parse(image.arch, strlen(image.arch), &object->label, &ignored);
	return r;
}

static int read_binary(struct binary_walk *walk, struct span span, uint64_t *size)
{
	struct offload_header header;
	int r = span_read(span, 0, &header, sizeof(header), "an OffloadBinary header");

	if (r < 0)
		return r;
	if (!has_magic(header.magic, MAGIC_OFFLOAD_BINARY))
		return span_corrupt(span, "expected an OffloadBinary at offset %" PRIu64,
				    span.offset);
	*size = span.size;
	if (!header.version || header.version > OFFLOAD_VERSION_MAX)
		return binary_unsupported(walk->binary,
					  "an OffloadBinary of version %u; try a newer gpuinfo",
					  header.version);
	if (header.size < sizeof(header))
		return span_corrupt(span, "an OffloadBinary is smaller than its header");
	*size = header.size;
	r = span_slice(span, 0, header.size, "an OffloadBinary", &span);
	for (uint64_t i = 0; r == 0 && i < (header.version == 1 ? 1 : header.entry_count); i++)
		r = read_entry(walk, span, header.entry_offset + i * sizeof(struct offload_entry),
			       header.version);
	return r;
}

int walk_offload_binaries(struct binary_walk *walk, struct span span)
{
	int r = span_skip_zeros(&span);

	walk_add_bundle(walk, CONTAINER_OFFLOAD_BINARY);
	while (r == 0 && span.size) {
		uint64_t size = 0;

		r = read_binary(walk, span, &size);
		span = span_after(span, size);
		if (r == 0)
			r = span_skip_zeros(&span);
	}
	return r < 0 ? r : walk_identify(walk);
}
