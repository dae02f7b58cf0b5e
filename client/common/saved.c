#include "client/common/saved.h"

#include "proto/util/text.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Reading this far ahead means that only the largest nodes are ever parsed twice. */
#define LOOKAHEAD_BYTES (256 << 10)
/* For a token that the end of the data cuts off, jansson reports where the token starts. */
#define TOKEN_BYTES_MAX 4096

struct stream {
	const struct saved_reader *reader;
	FILE *file;
	const char *name;
	struct buffer data;
	size_t position;
	size_t line;   /* of @position */
	size_t count;  /* of documents so far */
	bool in_array; /* the documents are in one, as jq -s writes them */
	bool ended;
	int error;
};

static size_t unread(const struct stream *stream)
{
	return stream->data.len - stream->position;
}

static const char *cursor(struct stream *stream)
{
	return buffer_text(&stream->data) + stream->position;
}

static void fill(struct stream *stream, size_t wanted)
{
	size_t room = 2 * wanted, got;

	if (stream->ended || unread(stream) >= wanted)
		return;
	buffer_consume(&stream->data, stream->position);
	stream->position = 0;
	got = fread(buffer_reserve(&stream->data, room), 1, room, stream->file);
	stream->data.len += got;
	stream->ended = got < room;
	stream->error = ferror(stream->file) ? errno : 0;
}

static void advance(struct stream *stream, size_t len)
{
	const char *s = cursor(stream), *end = s + len;

	for (; (s = memchr(s, '\n', (size_t)(end - s))); s++)
		stream->line++;
	stream->position += len;
	fill(stream, LOOKAHEAD_BYTES);
}

/* The length of the "3: " that srun --label puts before each line, or the "node3: " of pdsh and
 * clush. */
static size_t label_length(const char *text)
{
	size_t len = strcspn(text, ":{[\"" TEXT_SPACE);

	return len && text_after(text + len, ": {") ? len + 2 : 0;
}

/* Moves to the next document, and returns false if there is none. */
static bool find_document(struct stream *stream)
{
	for (size_t len = 1; len; advance(stream, len)) {
		const char *text = cursor(stream);

		len = strspn(text, stream->in_array ? ",]" TEXT_SPACE : TEXT_SPACE);
		if (!len && *text == '[') {
			stream->in_array = true;
			len = 1;
		}
		if (!len)
			len = text_after(text, UTF8_MARK) ? strlen(UTF8_MARK) : label_length(text);
	}
	return unread(stream);
}

/* Moves to the next line that starts with "{", which cannot be inside an indented document. */
static void skip_bad_document(struct stream *stream)
{
	size_t skipped = 0;

	while (unread(stream)) {
		const char *text = cursor(stream), *newline = memchr(text, '\n', unread(stream));
		size_t len = newline ? (size_t)(newline - text) + 1 : unread(stream);

		advance(stream, len);
		skipped += len;
		if (newline && (*cursor(stream) == '{' || label_length(cursor(stream))))
			return;
		if (skipped > SAVED_BYTES_MAX) {
			stream->ended = true;
			stream->position = stream->data.len;
		}
	}
}

static void describe_bad_json(const struct stream *stream, const json_error_t *error,
			      struct error *err)
{
	size_t line = stream->line + (size_t)error->line - 1;

	if (json_error_code(error) == json_error_invalid_utf8)
		error_format(err,
			     "line %zu is not UTF-8; convert the file, as with "
			     "'iconv -f UTF-16 -t UTF-8' if PowerShell saved it",
			     line);
	else
		error_format(err, "it is not valid JSON: %s on line %zu", error->text, line);
}

static json_t *parse_document(struct stream *stream, struct error *err)
{
	json_error_t error;

	for (;;) {
		json_t *json =
			json_loadb(cursor(stream), unread(stream), JSON_DISABLE_EOF_CHECK, &error);

		if (json) {
			advance(stream, (size_t)error.position);
			return json;
		}
		if (stream->ended || (size_t)error.position + TOKEN_BYTES_MAX < unread(stream)) {
			describe_bad_json(stream, &error, err);
			break;
		}
		if (unread(stream) > SAVED_BYTES_MAX) {
			error_format(err, "it is longer than %d MiB", SAVED_BYTES_MAX >> 20);
			break;
		}
		fill(stream, unread(stream) + 1);
	}
	skip_bad_document(stream);
	return NULL;
}

/* An inventory that was saved straight from the socket is still inside its JSON-RPC reply. */
static json_t *unwrap(json_t *json)
{
	json_t *result = json_incref(json_object_get(json, "result"));

	if (!result)
		return json;
	json_decref(json);
	return result;
}

static bool read_document(struct stream *stream)
{
	size_t line = stream->line;
	struct inventory *inventory = NULL;
	struct error err;
	json_t *json = parse_document(stream, &err);
	bool last = !find_document(stream), go_on = true;

	if (json && inventory_new(unwrap(json), &inventory, &err) == 0) {
		go_on = stream->reader->on_inventory(inventory, last, stream->reader->data);
	} else {
		if (stream->count || !last)
			error_format(&err, "the document at line %zu: %s", line, err.message);
		stream->reader->on_error(stream->name, err.message, stream->reader->data);
	}
	stream->count++;
	inventory_unref(inventory);
	return go_on;
}

bool saved_read_stream(const struct saved_reader *reader, FILE *file, const char *name)
{
	struct stream stream = { reader, file, name, .line = 1 };
	bool go_on = true;

	fill(&stream, LOOKAHEAD_BYTES);
	while (go_on && find_document(&stream))
		go_on = read_document(&stream);
	if (stream.error)
		reader->on_error(name, strerror(stream.error), reader->data);
	else if (!stream.count)
		reader->on_error(name, "it is empty; save one with 'gpuinfo-cli query --json'",
				 reader->data);
	buffer_free(&stream.data);
	return go_on;
}

static bool read_file(const struct saved_reader *reader, const char *path)
{
	FILE *file = fopen(path, "re");
	bool go_on;

	if (!file) {
		reader->on_error(path, strerror(errno), reader->data);
		return true;
	}
	go_on = saved_read_stream(reader, file, path);
	fclose(file);
	return go_on;
}

/* Hidden files and editors' backups would list a host twice. */
static int is_wanted(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_name[strlen(entry->d_name) - 1] != '~';
}

static bool read_folder(const struct saved_reader *reader, const char *path)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_wanted, versionsort), files = 0;
	const char *cause = count < 0 ? strerror(errno) : "the folder has no files";
	struct buffer name = { 0 };
	bool go_on = true;

	for (int i = 0; i < count; i++) {
		struct stat st;

		name.len = 0;
		buffer_printf(&name, "%s/%s", path, entries[i]->d_name);
		if (go_on && (stat(name.data, &st) < 0 || S_ISREG(st.st_mode))) {
			go_on = read_file(reader, name.data);
			files++;
		}
		free(entries[i]);
	}
	if (!files)
		reader->on_error(path, cause, reader->data);
	free(entries);
	buffer_free(&name);
	return go_on;
}

bool saved_is_folder(const char *path)
{
	struct stat st;

	return strcmp(path, "-") != 0 && stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

bool saved_read_path(const struct saved_reader *reader, const char *path)
{
	if (!strcmp(path, "-"))
		return saved_read_stream(reader, stdin, "standard input");
	return saved_is_folder(path) ? read_folder(reader, path) : read_file(reader, path);
}
