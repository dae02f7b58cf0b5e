#include "client/codeobj/program/ld-cache.h"

#include <limits.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define MAGIC "glibc-ld.so.cache1.1"
#define OLD_MAGIC "ld.so-1.7.0"
#define OLD_ENTRY_BYTES 12

/* Real caches have a few thousand. */
#define CACHE_ENTRIES_MAX 65536

struct old_header {
	char magic[sizeof(OLD_MAGIC)];
	uint32_t count;
};

struct header {
	char magic[sizeof(MAGIC) - 1];
	uint32_t count;
	uint32_t unused[6];
};

/* @name and @path are offsets from the header. */
struct cache_entry {
	uint32_t flags, name, path, unused;
	uint64_t hwcap;
};

/* Before glibc 2.32, the table followed one in an older format. */
static size_t old_table_bytes(const char *bytes, size_t len)
{
	struct old_header old;

	if (len < sizeof(old) || memcmp(bytes, OLD_MAGIC, strlen(OLD_MAGIC)) != 0)
		return 0;
	memcpy(&old, bytes, sizeof(old));
	return MIN(len, roundup(sizeof(old) + (size_t)old.count * OLD_ENTRY_BYTES, 8));
}

static const char *string_at(const char *bytes, size_t len, size_t offset)
{
	if (offset >= len || !memchr(bytes + offset, '\0', MIN(len - offset, PATH_MAX)))
		return NULL;
	return bytes + offset;
}

void library_index_add(json_t *index, const char *name, const char *path)
{
	if (!json_object_get(index, name))
		json_object_set_new_nocheck(index, name, json_array());
	json_array_append_new(json_object_get(index, name), json_string_nocheck(path));
}

struct ld_cache ld_cache_parse(const char *bytes, size_t len)
{
	size_t skipped = old_table_bytes(bytes, len), count;
	struct ld_cache cache = { json_object(), json_object() };
	struct header header;

	if (len - skipped < sizeof(header) || memcmp(bytes + skipped, MAGIC, strlen(MAGIC)) != 0)
		return cache;
	bytes += skipped;
	len -= skipped;
	memcpy(&header, bytes, sizeof(header));
	count = MIN(header.count, (len - sizeof(header)) / sizeof(struct cache_entry));
	for (size_t i = 0; i < MIN(count, CACHE_ENTRIES_MAX); i++) {
		struct cache_entry entry;
		const char *name, *path;

		memcpy(&entry, bytes + sizeof(header) + i * sizeof(entry), sizeof(entry));
		name = string_at(bytes, len, entry.name);
		path = string_at(bytes, len, entry.path);
		if (name && path)
			library_index_add(entry.hwcap ? cache.cpu_variants : cache.libraries, name,
					  path);
	}
	return cache;
}

void ld_cache_free(struct ld_cache *cache)
{
	json_decref(cache->libraries);
	json_decref(cache->cpu_variants);
}
