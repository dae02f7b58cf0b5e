/* Clang's offload bundles, plain and compressed (CCOB). */
#include "client/codeobj/reader/walk.h"

#include <inttypes.h>
#include <sys/param.h>

/* One for each target that anyone could build for, several times over. */
#define BUNDLE_ENTRIES_MAX 1024
#define PACKED_VERSION_MAX 3

struct bundle_header {
	char magic[sizeof(MAGIC_BUNDLE) - 1];
	uint64_t count;
};

struct entry_header {
	uint64_t offset, size, id_len;
};

struct packed_header {
	char magic[sizeof(MAGIC_COMPRESSED_BUNDLE) - 1];
	uint16_t version, packing;
	/* Version 1 has the unpacked size, 2 the total before it, 3 both in 64 bits. */
	union {
		uint32_t narrow[2];
		uint64_t wide[2];
	};
};

/* How far a bundle's table has been read, and what its entries so far cover. */
struct table_reader {
	uint64_t position, end, payload_bytes;
};

static int read_entry(struct binary_walk *walk, struct span span, struct table_reader *table)
{
	static const char what[] = "a bundle's table";
	struct entry_header entry;
	struct span payload = { 0 };
	char id[ENTRY_ID_MAX + 1];
	int r = span_read(span, table->position, &entry, sizeof(entry), what);

	if (r < 0)
		return r;
	if (!entry.id_len || entry.id_len > ENTRY_ID_MAX)
		return span_corrupt(span, "a bundle's entry ID has %" PRIu64 " bytes, not 1 to %d",
				    entry.id_len, ENTRY_ID_MAX);
	r = span_read(span, table->position + sizeof(entry), id, entry.id_len, what);
	if (r == 0)
		r = span_slice(span, entry.offset, entry.size, "a bundle's entry", &payload);
	if (r < 0)
		return r;
	id[entry.id_len] = '\0';
	table->position += sizeof(entry) + entry.id_len;
	table->end = MAX(table->end, entry.offset + entry.size);
	table->payload_bytes += entry.size;
	return walk_add_entry(walk, payload, id, table->position);
}

/* Adds the entries to the current bundle. A bundle states no size, so *size is worked out. */
static int read_table(struct binary_walk *walk, struct span span, uint64_t *size)
{
	struct bundle_header header;
	struct table_reader table = { .position = sizeof(header) };
	int r = span_read(span, 0, &header, sizeof(header), "a bundle's header");

	if (r < 0)
		return r;
	if (!has_magic(header.magic, MAGIC_BUNDLE))
		return span_corrupt(span, "compressed data is not an offload bundle");
	if (header.count > BUNDLE_ENTRIES_MAX)
		return span_too_big(span, "a bundle declares %" PRIu64 " entries; the limit is %d",
				    header.count, BUNDLE_ENTRIES_MAX);
	for (uint64_t i = 0; r == 0 && i < header.count; i++)
		r = read_entry(walk, span, &table);
	*size = MAX(table.end, table.position);
	if (r == 0 && table.payload_bytes > *size - table.position)
		return span_corrupt(span, "the entries of a bundle overlap");
	return r;
}

static int read_plain(struct binary_walk *walk, struct span span, uint64_t *size)
{
	int r;

	walk_add_bundle(walk, CONTAINER_BUNDLE);
	r = read_table(walk, span, size);
	return r < 0 ? r : walk_identify(walk);
}

static uint64_t header_size(const struct packed_header *header)
{
	static const uint8_t sizes[PACKED_VERSION_MAX + 1] = { [1] = 20, [2] = 24, [3] = 32 };

	return sizes[header->version];
}

static int open_packed(struct binary_walk *walk, struct span span,
		       const struct packed_header *header, struct packed_input **out)
{
	const uint64_t totals[] = { [1] = span.size, header->narrow[0], header->wide[0] };
	const uint64_t sizes[] = { [1] = header->narrow[0], header->narrow[1], header->wide[1] };
	int r = span_slice(span, 0, totals[header->version], "a compressed bundle", &span);

	if (r == 0)
		r = span_slice(span, 0, header_size(header), "a compressed bundle's header", NULL);
	if (r < 0)
		return r;
	return walk_open_stream(walk, span_after(span, header_size(header)), header->packing,
				sizes[header->version], out);
}

/* The labels are at the front, but reaching the code objects means unpacking nearly all of it. */
static int read_packed_entries(struct binary_walk *walk, const struct bundle *bundle)
{
	struct span unpacked = span_of(&bundle->packed->input);
	uint64_t size;
	int r = read_table(walk, unpacked, &size);

	/* Version 1 does not say where it ends, so there is no way around unpacking that. */
	if (r < 0 || (!walk_unpacks_now(walk, unpacked.size) && bundle->packed_version > 1))
		return r;
	r = walk_identify(walk);
	return r < 0 ? r : bundle_verify(walk->binary, bundle);
}

static int read_packed(struct binary_walk *walk, struct span span, uint64_t *size)
{
	struct packed_header header;
	struct bundle *bundle;
	int r = span_read(span, 0, &header, sizeof(header), "a compressed bundle's header");

	if (r < 0)
		return r;
	*size = span.size;
	if (!header.version || header.version > PACKED_VERSION_MAX || header.packing > PACKING_ZSTD)
		return binary_unsupported(walk->binary,
					  "a compressed bundle of version %u with method %u; try a "
					  "newer gpuinfo",
					  header.version, header.packing);
	bundle = walk_add_bundle(walk, CONTAINER_COMPRESSED_BUNDLE);
	bundle->packed_version = header.version;
	r = open_packed(walk, span, &header, &bundle->packed);
	if (r < 0)
		return r;
	*size = header_size(&header) + bundle->packed->source.size;
	r = read_packed_entries(walk, bundle);
	if (header.version == 1)
		*size = header_size(&header) + bundle->packed->source.size;
	return r;
}

static int read_bundle(struct binary_walk *walk, struct span span, uint64_t *size)
{
	char magic[sizeof(MAGIC_BUNDLE)];
	int r = span_peek(span, magic, sizeof(magic));

	if (r < 0)
		return r;
	if (has_magic(magic, MAGIC_BUNDLE))
		return read_plain(walk, span, size);
	if (has_magic(magic, MAGIC_COMPRESSED_BUNDLE))
		return read_packed(walk, span, size);
	return span_corrupt(span, "expected an offload bundle at offset %" PRIu64, span.offset);
}

/* Each bundle leads to the next. A search for magics would find them in device data too. */
int walk_bundles(struct binary_walk *walk, struct span span)
{
	int r = span_skip_zeros(&span);

	if (r == 0 && !span.size)
		return binary_unsupported(walk->binary, "its bundles have been blanked out");
	while (r == 0 && span.size) {
		uint64_t size = 0;

		r = read_bundle(walk, span, &size);
		span = span_after(span, size);
		if (r == 0)
			r = span_skip_zeros(&span);
	}
	return r;
}
