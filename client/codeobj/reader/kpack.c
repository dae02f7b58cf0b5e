/* The code objects of a kpack archive, and of a library that has moved its own into some. */
#include "client/codeobj/reader/kpack.h"

#include "client/codeobj/reader/msgpack.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>

/* Real libraries name one or two. */
#define KPACK_PATHS_MAX 64

static int compare_entries(const void *a, const void *b)
{
	const struct kpack_entry *x = a, *y = b;
	int order = strverscmp(x->bundle_name, y->bundle_name);

	return order ? order : (x->position > y->position) - (x->position < y->position);
}

static int add_entry(struct binary_walk *walk, const struct kpack_entry *entry)
{
	struct code_object *object;
	struct error ignored;
	int r = walk_add_object(walk, entry->span, entry->target, &object);

	if (r < 0)
		return r;
	target_parse(entry->target, strlen(entry->target), &object->label, &ignored);
	if (!entry->packed)
		return object_identify(walk->binary, object);
	r = walk_open_stream(walk, entry->span, PACKING_ZSTD, entry->unpacked_size,
			     &object->packed);
	if (r < 0)
		return r;
	object->span = span_of(&object->packed->input);
	if (!walk_unpacks_now(walk, entry->unpacked_size))
		return 0;
	r = object_identify(walk->binary, object);
	return r < 0 ? r : packed_input_verify(object->packed);
}

/* Adds @entries to the binary, if @code is 0, and frees them. Returns the first failure. */
static int add_entries(struct binary_walk *walk, struct buffer *entries, int code)
{
	struct kpack_entry *list = (struct kpack_entry *)buffer_text(entries);
	size_t count = entries->len / sizeof(*list);

	qsort(list, count, sizeof(*list), compare_entries);
	for (size_t i = 0; code == 0 && i < count; i++) {
		walk->member = list[i].bundle_name;
		if (!i || strcmp(list[i].bundle_name, list[i - 1].bundle_name) != 0)
			walk_add_bundle(walk, CONTAINER_KPACK);
		code = add_entry(walk, &list[i]);
	}
	walk->member = NULL;
	for (size_t i = 0; i < count; i++) {
		free(list[i].bundle_name);
		free(list[i].target);
	}
	buffer_free(entries);
	return code;
}

int walk_kpack(struct binary_walk *walk, struct span span)
{
	struct buffer entries = { 0 };

	walk->binary->is_kpack = true;
	return add_entries(walk, &entries, kpack_read_table(walk->binary, span, NULL, &entries));
}

static bool is_path(const struct token *token)
{
	return token->type == TOKEN_STRING && token->count && token->count < PATH_MAX &&
	       !memchr(token->bytes, '\0', token->count);
}

static bool parse_reference(struct msgpack map, struct kpack_reference *out)
{
	struct msgpack at_name = map;
	struct token name, list, path;

	if (!msgpack_find(&at_name, "kernel_name", &name) || !is_path(&name) ||
	    !msgpack_find(&map, "kpack_search_paths", &list) || list.type != TOKEN_ARRAY ||
	    !list.count || list.count > KPACK_PATHS_MAX)
		return false;
	for (uint64_t i = 0; i < list.count; i++) {
		if (!msgpack_next(&map, &path) || !is_path(&path))
			return false;
		buffer_add(&out->paths, path.bytes, path.count);
		buffer_putc(&out->paths, '\0');
	}
	out->name = xstrndup(name.bytes, name.count);
	return true;
}

int kpack_read_reference(struct binary *binary, struct span span)
{
	struct buffer bytes = { 0 };
	int r = span_load(span, 0, span.size, "the list of kpack archives", &bytes);

	if (r == 0 && !parse_reference(msgpack_of(buffer_text(&bytes), bytes.len), &binary->kpack))
		r = span_corrupt(span, "the list of kpack archives is malformed");
	buffer_free(&bytes);
	binary->uses_kpack = r == 0;
	strings_foreach(path, binary->kpack.paths)
		if (r == 0 && strstr(path, ".kpm"))
			binary_unsupported(binary, "it names its kpack archives in a manifest");
	return r;
}

void kpack_expand_path(const char *path, const char *target, struct buffer *out)
{
	const char *mark = strstr(path, KPACK_TARGET);

	if (mark)
		buffer_printf(out, "%.*s%s%s", (int)(mark - path), path, target,
			      mark + strlen(KPACK_TARGET));
	else
		buffer_puts(out, path);
}

static void add_glob_literal(const char *text, struct buffer *out)
{
	for (; *text; text++)
		buffer_printf(out, "%s%c", strchr("*?[\\", *text) ? "\\" : "", *text);
}

/* Appends the archives of every target to @found, with @flags for glob(). */
static void find_archives(const char *folder, const char *path, int flags, glob_t *found)
{
	struct buffer literal = { 0 }, pattern = { 0 };

	if (*path != '/') {
		add_glob_literal(folder, &literal);
		buffer_putc(&literal, '/');
	}
	add_glob_literal(path, &literal);
	kpack_expand_path(buffer_text(&literal), "gfx*", &pattern);
	glob(buffer_text(&pattern), flags, NULL, found);
	buffer_free(&literal);
	buffer_free(&pattern);
}

static int read_archive(struct binary_walk *walk, const char *path, struct buffer *entries)
{
	struct binary *binary = walk->binary;
	struct archive_file archive = { xmalloc(sizeof(*archive.file)) };
	int r = file_input_open(archive.file, path, &binary->err);

	if (r < 0) {
		free(archive.file);
	} else {
		buffer_add(&binary->archives, &archive, sizeof(archive));
		walk_allow(walk, &archive.file->input);
		r = kpack_read_table(binary, span_of(&archive.file->input), binary->kpack.name,
				     entries);
	}
	return r < 0 ? error_set(&binary->err, r, "%s: %s", path, binary->err.message) : 0;
}

static int report_none_found(struct binary *binary)
{
	struct buffer paths = { 0 };

	strings_foreach(path, binary->kpack.paths) {
		buffer_separate(&paths, ", ");
		text_add_utf8(&paths, path, strlen(path));
	}
	error_format(&binary->err,
		     "its GPU code is kept in kpack archives, and none that has it is at %s",
		     buffer_text(&paths));
	buffer_free(&paths);
	return -ENOENT;
}

int binary_follow_kpack(struct binary *binary, const char *path)
{
	struct binary_walk walk = {
		.binary = binary,
		.in_program = true,
		.unpacked_eagerly_left = UNPACKED_EAGERLY_MAX,
	};
	struct buffer entries = { 0 };
	char real_path[PATH_MAX];
	const char *folder;
	glob_t found = { 0 };
	int r = 0;

	if (*binary->unsupported.message)
		return 0;
	if (!realpath(path, real_path))
		return error_set(&binary->err, -EIO, "%s", strerror(errno));
	folder = dirname(real_path);
	strings_foreach(pattern, binary->kpack.paths)
		find_archives(folder, pattern, found.gl_pathc ? GLOB_APPEND : 0, &found);
	for (size_t i = 0; r == 0 && i < found.gl_pathc; i++)
		r = read_archive(&walk, found.gl_pathv[i], &entries);
	globfree(&found);
	if (r == 0 && !entries.len && !*binary->unsupported.message)
		r = report_none_found(binary);
	return add_entries(&walk, &entries, r);
}
