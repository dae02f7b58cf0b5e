/* The header and the table of a kpack archive. */
#include "client/codeobj/reader/kpack.h"
#include "client/codeobj/reader/msgpack.h"
#include "proto/util/alloc.h"

#include <inttypes.h>
#include <limits.h>

#define KPACK_VERSION 1

struct kpack_header {
	char magic[sizeof(MAGIC_KPACK) - 1];
	uint32_t version;
	uint64_t table_offset;
};

struct kpack_parser {
	struct span span;
	const char *library; /* NULL for all */
	bool packed;
	struct buffer payloads; /* of struct span, by ordinal */
	struct buffer *entries;
};

static int malformed(const struct kpack_parser *archive)
{
	return span_corrupt(archive->span, "the table of the kpack archive is malformed");
}

/* Each of these looks into the map at the start of @map, which it takes by value. */
static bool find_number(struct msgpack map, const char *key, uint64_t *out)
{
	struct token value;

	if (!msgpack_find(&map, key, &value) || value.type != TOKEN_UNSIGNED)
		return false;
	*out = value.number;
	return true;
}

static int find_span(const struct kpack_parser *archive, struct msgpack map, const char *offset_key,
		     const char *size_key, struct span *out)
{
	uint64_t offset, size;

	if (!find_number(map, offset_key, &offset) || !find_number(map, size_key, &size))
		return malformed(archive);
	return span_slice(archive->span, offset, size, "the data of a kpack archive", out);
}

static bool skip_value(struct msgpack *pack)
{
	struct token value;

	return msgpack_next(pack, &value) && msgpack_skip(pack, &value);
}

static int add_payload(struct kpack_parser *archive, struct span payload)
{
	if (archive->payloads.len == BINARY_OBJECTS_MAX * sizeof(payload))
		return too_many_objects(payload);
	buffer_add(&archive->payloads, &payload, sizeof(payload));
	return 0;
}

static int find_plain_payloads(struct kpack_parser *archive, struct msgpack table)
{
	struct token list;
	struct span payload;
	int r = 0;

	if (!msgpack_find(&table, "blobs", &list) || list.type != TOKEN_ARRAY)
		return malformed(archive);
	for (uint64_t i = 0; r == 0 && i < list.count; i++) {
		r = find_span(archive, table, "offset", "size", &payload);
		if (r == 0)
			r = skip_value(&table) ? add_payload(archive, payload) : malformed(archive);
	}
	return r;
}

/* A count, and then each zstd frame after its length. */
static int find_packed_payloads(struct kpack_parser *archive, struct msgpack table)
{
	static const char what[] = "a frame of a kpack archive";
	struct span frames = { 0 }, frame;
	uint32_t count = 0, len = 0;
	uint64_t at = sizeof(count);
	int r = find_span(archive, table, "zstd_offset", "zstd_size", &frames);

	if (r == 0)
		r = span_read(frames, 0, &count, sizeof(count), what);
	for (uint32_t i = 0; r == 0 && i < count; i++, at += sizeof(len) + len) {
		r = span_read(frames, at, &len, sizeof(len), what);
		if (r == 0)
			r = span_slice(frames, at + sizeof(len), len, what, &frame);
		if (r == 0)
			r = add_payload(archive, frame);
	}
	return r;
}

static bool read_key(struct msgpack *pack, size_t longest, struct token *key)
{
	return msgpack_next(pack, key) && key->type == TOKEN_STRING && key->count <= longest;
}

static int read_entry(struct kpack_parser *archive, struct msgpack *pack, const struct token *name)
{
	struct kpack_entry entry = { .packed = archive->packed,
				     .position = archive->entries->len / sizeof(entry) };
	struct token target;
	uint64_t ordinal;
	int r;

	if (!read_key(pack, ENTRY_ID_MAX, &target) || !find_number(*pack, "ordinal", &ordinal) ||
	    ordinal >= archive->payloads.len / sizeof(struct span) ||
	    (entry.packed && !find_number(*pack, "original_size", &entry.unpacked_size)) ||
	    !skip_value(pack))
		return malformed(archive);
	if (entry.position == BINARY_OBJECTS_MAX)
		return too_many_objects(archive->span);
	/* Each entry gets a copy of the name, which the table has only once. */
	r = input_count_read(archive->span.input, name->count);
	if (r < 0)
		return r;
	entry.span = ((const struct span *)archive->payloads.data)[ordinal];
	entry.bundle_name = xstrndup(name->bytes, name->count);
	entry.target = xstrndup(target.bytes, target.count);
	buffer_add(archive->entries, &entry, sizeof(entry));
	return 0;
}

static bool is_wanted(const struct kpack_parser *archive, const struct token *name)
{
	size_t len = archive->library ? strlen(archive->library) : 0;

	return !archive->library || (name->count > len && name->bytes[len] == '#' &&
				     !memcmp(name->bytes, archive->library, len));
}

static int read_bundle(struct kpack_parser *archive, struct msgpack *pack)
{
	struct token name, targets;
	int r = 0;

	if (!read_key(pack, PATH_MAX, &name) || !msgpack_next(pack, &targets) ||
	    targets.type != TOKEN_MAP)
		return malformed(archive);
	if (!is_wanted(archive, &name))
		return msgpack_skip(pack, &targets) ? 0 : malformed(archive);
	for (uint64_t i = 0; r == 0 && i < targets.count; i++)
		r = read_entry(archive, pack, &name);
	return r;
}

static int read_table(struct binary *binary, struct kpack_parser *archive, struct msgpack table)
{
	struct msgpack at_scheme = table, at_bundles = table;
	struct token scheme, bundles;
	int r;

	if (!msgpack_find(&at_scheme, "compression_scheme", &scheme) ||
	    !msgpack_find(&at_bundles, "toc", &bundles) || bundles.type != TOKEN_MAP)
		return malformed(archive);
	archive->packed = token_is(&scheme, "zstd-per-kernel");
	if (!archive->packed && !token_is(&scheme, "none"))
		return binary_unsupported(binary, "a kpack archive with a new kind of compression; "
						  "try a newer gpuinfo");
	r = (archive->packed ? find_packed_payloads : find_plain_payloads)(archive, table);
	for (uint64_t i = 0; r == 0 && i < bundles.count; i++)
		r = read_bundle(archive, &at_bundles);
	return r;
}

int kpack_read_table(struct binary *binary, struct span span, const char *library,
		     struct buffer *entries)
{
	struct kpack_parser archive = { .span = span, .library = library, .entries = entries };
	struct kpack_header header;
	struct buffer table = { 0 };
	int r = span_read(span, 0, &header, sizeof(header), "the header of a kpack archive");

	if (r < 0)
		return r;
	if (!has_magic(header.magic, MAGIC_KPACK))
		return span_corrupt(span, "it is not a kpack archive");
	if (header.version != KPACK_VERSION)
		return binary_unsupported(
			binary, "a kpack archive of version %" PRIu32 "; try a newer gpuinfo",
			header.version);
	r = span_load(span, header.table_offset, span_after(span, header.table_offset).size,
		      "the table of a kpack archive", &table);
	if (r == 0)
		r = read_table(binary, &archive, msgpack_of(buffer_text(&table), table.len));
	buffer_free(&archive.payloads);
	buffer_free(&table);
	return r;
}
