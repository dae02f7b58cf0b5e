#include "client/codeobj/reader/metadata.h"

#include "proto/util/json.h"

enum {
	NOTE_AMD_YAML = 10,
	NOTE_AMD_PAL = 12,
	NOTE_AMDGPU_MSGPACK = 32,
};

static bool note_is(const struct note *note, const char *owner, uint32_t type)
{
	return note->type == type && !strcmp(note->owner, owner);
}

static void add_document(struct metadata *metadata, const char *bytes, size_t len)
{
	struct msgpack document = msgpack_of(bytes, len);

	buffer_add(&metadata->documents, &document, sizeof(document));
}

static int find_documents(struct metadata *metadata)
{
	struct msgpack rest;
	struct token token;
	struct note note;
	int r = 0;

	for (size_t position = 0; r == 0 && elf_next_note(&metadata->notes, &position, &note);) {
		if (note_is(&note, "AMDGPU", NOTE_AMDGPU_MSGPACK))
			add_document(metadata, note.bytes, note.len);
		if (note_is(&note, "AMD", NOTE_AMD_YAML))
			r = msgpack_from_yaml(note.bytes, note.len, &metadata->converted,
					      &metadata->binary->err);
	}
	/* That buffer moves as it grows, so pointers into it are taken only now. */
	rest = msgpack_of(buffer_text(&metadata->converted), metadata->converted.len);
	for (const char *start = rest.at;
	     r == 0 && msgpack_next(&rest, &token) && msgpack_skip(&rest, &token); start = rest.at)
		add_document(metadata, start, (size_t)(rest.at - start));
	return r;
}

int metadata_load(struct metadata *metadata, struct binary *binary, struct code_object *object)
{
	struct elf elf;
	int r = object_identify(binary, object);

	metadata->binary = binary;
	metadata->object = object;
	metadata->notes.len = metadata->converted.len = metadata->documents.len = 0;
	if (r < 0 || !object_is_elf(object) || object->version > CODE_OBJECT_VERSION_MAX)
		return r;
	r = elf_open(&elf, object->span, &object->header);
	if (r == 0)
		r = elf_load_notes(&elf, &metadata->notes);
	if (r == 0)
		r = find_documents(metadata);
	elf_close(&elf);
	return object_prefix_error(binary, object, r);
}

void metadata_free(struct metadata *metadata)
{
	buffer_free(&metadata->notes);
	buffer_free(&metadata->converted);
	buffer_free(&metadata->documents);
}

int metadata_malformed(const struct metadata *metadata)
{
	return object_prefix_error(
		metadata->binary, metadata->object,
		span_corrupt(metadata->object->span, "the metadata is malformed"));
}

bool metadata_target(const struct metadata *metadata, struct target *out)
{
	records_foreach(struct msgpack, document, metadata->documents) {
		struct msgpack pack = *document;
		struct error ignored;
		struct token name;

		if (msgpack_find(&pack, "amdhsa.target", &name) && name.type == TOKEN_STRING)
			return target_parse(name.bytes, name.count, out, &ignored) == 0;
	}
	return false;
}

/* The top level of the merged notes. Each member is JSON text, and a list's is left open. */
struct json_member {
	struct buffer text;
	size_t key_len;
	bool list;
};

static size_t member_count(const struct buffer *members)
{
	return members->len / sizeof(struct json_member);
}

static struct json_member *find_member(struct buffer *members, const struct token *key)
{
	struct json_member fresh = { 0 }, *known = (struct json_member *)members->data;

	msgpack_add_json_key(key, &fresh.text);
	buffer_putc(&fresh.text, ':');
	fresh.key_len = fresh.text.len;
	for (size_t i = 0; i < member_count(members); i++) {
		if (known[i].key_len == fresh.key_len &&
		    !memcmp(known[i].text.data, fresh.text.data, fresh.key_len)) {
			buffer_free(&fresh.text);
			return &known[i];
		}
	}
	buffer_add(members, &fresh, sizeof(fresh));
	return (struct json_member *)members->data + member_count(members) - 1;
}

static bool is_list_key(const struct token *key)
{
	static const char *const keys[] = { "amdhsa.kernels", "amdhsa.printf", "amdpal.pipelines",
					    "Kernels", "Printf" };

	array_foreach(name, keys)
		if (token_is(key, *name))
			return true;
	return false;
}

static void open_list(struct json_member *member)
{
	if (member->text.len > member->key_len)
		return;
	member->list = true;
	buffer_putc(&member->text, '[');
}

/* Lists of kernels and the like are joined. Of the rest, such as the version, the first stands. */
static bool merge_pair(struct msgpack *pack, struct buffer *members)
{
	struct token key, value, element;
	struct json_member *member;

	if (!msgpack_next_pair(pack, &key, &value))
		return false;
	member = find_member(members, &key);
	if (value.type == TOKEN_ARRAY && is_list_key(&key))
		open_list(member);
	if (member->text.len == member->key_len)
		return msgpack_add_json(pack, &value, &member->text);
	if (!member->list || value.type != TOKEN_ARRAY)
		return msgpack_skip(pack, &value);
	for (uint64_t i = 0; i < value.count; i++) {
		buffer_add_json_comma(&member->text);
		if (!msgpack_next(pack, &element) ||
		    !msgpack_add_json(pack, &element, &member->text))
			return false;
	}
	return true;
}

static int merge_document(const struct metadata *metadata, struct msgpack pack,
			  struct buffer *members)
{
	struct token map;

	if (!msgpack_next(&pack, &map) || map.type != TOKEN_MAP)
		return metadata_malformed(metadata);
	for (uint64_t i = 0; i < map.count; i++) {
		if (!merge_pair(&pack, members))
			return metadata_malformed(metadata);
		if (member_count(members) > METADATA_TOP_KEYS_MAX)
			return span_too_big(metadata->object->span,
					    "metadata has more top-level keys than the limit of %d",
					    METADATA_TOP_KEYS_MAX);
	}
	return 0;
}

static void merge_old_pal(const struct metadata *metadata, struct buffer *members)
{
	static const char name[] = "amdpal.legacy";
	const struct token key = { TOKEN_STRING, { sizeof(name) - 1 }, name };
	struct note note;

	for (size_t position = 0; elf_next_note(&metadata->notes, &position, &note);) {
		struct json_member *member;

		if (!note_is(&note, "AMD", NOTE_AMD_PAL))
			continue;
		member = find_member(members, &key);
		open_list(member);
		pal_add_json(&note, &member->text);
	}
}

int metadata_add_json(const struct metadata *metadata, struct buffer *out)
{
	struct buffer members = { 0 };
	int r = 0;

	merge_old_pal(metadata, &members);
	if (!members.len && !metadata->documents.len)
		return 0;
	records_foreach(struct msgpack, document, metadata->documents)
		if (r == 0)
			r = merge_document(metadata, *document, &members);
	if (r == 0) {
		buffer_putc(out, '{');
		records_foreach(struct json_member, member, members) {
			buffer_add_json_comma(out);
			buffer_add(out, member->text.data, member->text.len);
			buffer_puts(out, member->list ? "]" : "");
		}
		buffer_putc(out, '}');
	}
	for (size_t i = 0; i < member_count(&members); i++)
		buffer_free(&((struct json_member *)members.data)[i].text);
	buffer_free(&members);
	return r;
}
