#include "client/common/saved-stream.h"

#include "client/common/gathered.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>

/* Reading this far ahead means that only the largest nodes are ever parsed twice. */
#define LOOKAHEAD_BYTES (256 << 10)
/* For a token that the end of the data cuts off, jansson reports where the token starts. */
#define TOKEN_BYTES_MAX 4096
/* srun passes a long line on in pieces of this size, and other tasks' pieces come in between. */
#define SRUN_PIECE_BYTES 1024

struct saved_stream {
	const struct stream_handler *handler;
	struct gathered *gathered;
	FILE *file;
	struct buffer data;
	size_t position;
	size_t line;	    /* of @position */
	size_t count;	    /* of the inventories and errors so far */
	size_t open_arrays; /* the documents may be in one, as jq -s writes them */
	bool skipping;	    /* the lines that follow an error belong to it */
	bool ended, stopped;
	int error;
};

static size_t unread(const struct saved_stream *stream)
{
	return stream->data.len - stream->position;
}

static const char *cursor(struct saved_stream *stream)
{
	return buffer_text(&stream->data) + stream->position;
}

static void fill(struct saved_stream *stream, size_t wanted)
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

static void advance(struct saved_stream *stream, size_t len)
{
	const char *s = cursor(stream), *end = s + len;

	for (; (s = memchr(s, '\n', (size_t)(end - s))); s++)
		stream->line++;
	stream->position += len;
	fill(stream, LOOKAHEAD_BYTES);
}

static void drop_the_rest(struct saved_stream *stream)
{
	stream->ended = true;
	stream->position = stream->data.len;
	stream->open_arrays = 0;
}

/* The bytes up to the next newline. It stops looking soon after SAVED_BYTES_MAX of them. */
static size_t line_length(struct saved_stream *stream)
{
	const char *newline;

	while (!(newline = memchr(cursor(stream), '\n', unread(stream))) && !stream->ended &&
	       unread(stream) <= SAVED_BYTES_MAX)
		fill(stream, unread(stream) + 1);
	return newline ? (size_t)(newline - cursor(stream)) : unread(stream);
}

static void report(const char *cause, void *data)
{
	struct saved_stream *stream = data;

	stream->count++;
	stream->handler->on_error(cause, stream->handler->data);
}

/* @host is the document's label or heading, or NULL. */
static void report_document(struct saved_stream *stream, const char *host, size_t line,
			    struct error *err)
{
	if (host)
		error_format(err, "'%s' gave no inventory: %s", host, err->message);
	else if (line > 1)
		error_format(err, "the document at line %zu: %s", line, err->message);
	report(err->message, stream);
}

static void describe_bad_json(const struct saved_stream *stream, const json_error_t *error,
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

/* Ansible's record of a command has what it printed, or why it failed. */
static json_t *unwrap_ansible(const json_t *record, struct error *err)
{
	static const char *const keys[] = { "stderr", "msg", "stdout" };
	const char *output = json_get_text(record, "stdout");
	json_t *json = output ? json_loads(output, 0, NULL) : NULL;

	if (json)
		return json;
	array_foreach(key, keys) {
		if (json_string_length(json_object_get(record, *key))) {
			error_format(err, "%.300s", json_get_text(record, *key));
			return NULL;
		}
	}
	error_format(err, "the command printed nothing");
	return NULL;
}

/* Takes the reference of @json, and returns a new one to what should be an inventory, or NULL. */
static json_t *unwrap(json_t *json, struct error *err)
{
	json_t *inner;

	/* An inventory that was saved straight from the socket is inside a JSON-RPC reply. */
	if (json_object_get(json, "result"))
		inner = json_incref(json_object_get(json, "result"));
	else if (json_object_get(json, "stdout") || json_object_get(json, "msg"))
		inner = unwrap_ansible(json, err);
	else
		return json;
	json_decref(json);
	return inner;
}

/* Takes the reference of @json. */
static void deliver(struct saved_stream *stream, json_t *json, const char *host, size_t line)
{
	struct inventory *inventory;
	struct error err;

	json = unwrap(json, &err);
	if (!json || inventory_new(json, &inventory, &err) < 0) {
		report_document(stream, host, line, &err);
		return;
	}
	stream->count++;
	if (!stream->stopped)
		stream->stopped =
			!stream->handler->on_inventory(inventory, line, stream->handler->data);
	inventory_unref(inventory);
}

static void on_labelled_document(const char *host, const char *text, size_t len, void *data)
{
	struct saved_stream *stream = data;
	json_error_t error;
	json_t *json = json_loadb(text, len, 0, &error);
	struct error err;

	if (json) {
		deliver(stream, json, host, stream->line);
		return;
	}
	error_format(&err, "its lines are cut off, or not valid JSON: %s", error.text);
	report_document(stream, host, stream->line, &err);
}

static json_t *parse_document(struct saved_stream *stream, struct error *err)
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
	return NULL;
}

static bool is_interleaved(const char *line, size_t len)
{
	for (size_t i = SRUN_PIECE_BYTES; i < len; i += SRUN_PIECE_BYTES)
		if (text_after(line + i, SAVED_START))
			return true;
	return false;
}

/* Lines are not followed past the limit, since the input may have no end. */
static void skip_line(struct saved_stream *stream)
{
	size_t len = line_length(stream);

	if (len > SAVED_BYTES_MAX)
		drop_the_rest(stream);
	else
		advance(stream, len + (len < unread(stream)));
}

static void read_document(struct saved_stream *stream)
{
	const char *host = gathered_note_document(stream->gathered);
	size_t line = stream->line, len;
	struct error err;
	json_t *json = parse_document(stream, &err);

	stream->skipping = !json;
	if (json) {
		deliver(stream, json, host, line);
		return;
	}
	len = line_length(stream);
	if (is_interleaved(cursor(stream), len)) {
		/* Later lines may well parse, and yet be put together from several hosts. */
		report("srun has cut the hosts' lines into pieces and mixed them; gather them "
		       "again with 'srun --label gpuinfo-cli query --json'",
		       stream);
		drop_the_rest(stream);
		return;
	}
	report_document(stream, host, line, &err);
	stream->open_arrays = 0;
	skip_line(stream);
}

/* Returns false if the line is not from a tool that gathers. */
static bool read_gathered_line(struct saved_stream *stream)
{
	size_t len = line_length(stream);
	ptrdiff_t used;

	if (len > SAVED_BYTES_MAX)
		return false;
	len -= len && cursor(stream)[len - 1] == '\r';
	used = gathered_read_line(stream->gathered, cursor(stream), len);
	if (used > 0)
		advance(stream, (size_t)used);
	return used > 0;
}

/* What lies between documents. A bracket may also begin one of ansible's warnings. */
static size_t separator_length(struct saved_stream *stream)
{
	const char *text = cursor(stream);

	if (*text == '[' && strchr("{[]" TEXT_SPACE, text[1]))
		stream->open_arrays++;
	else if (*text == ']' && stream->open_arrays)
		stream->open_arrays--;
	else if (text_after(text, UTF8_MARK))
		return strlen(UTF8_MARK);
	else
		return strspn(text, stream->open_arrays ? "," TEXT_SPACE : TEXT_SPACE);
	return 1;
}

/* After an error, only a line that starts with "{" cannot be inside an indented document. */
static void read_after_error(struct saved_stream *stream)
{
	if (*cursor(stream) == '{' || text_after(cursor(stream), UTF8_MARK)) {
		stream->skipping = false;
		return;
	}
	advance(stream, strspn(cursor(stream), " "));
	if (*cursor(stream) != '{' && read_gathered_line(stream))
		stream->skipping = false;
	else
		skip_line(stream);
}

static void read_next(struct saved_stream *stream)
{
	size_t len = separator_length(stream);

	if (len)
		advance(stream, len);
	else if (*cursor(stream) == '{' || !read_gathered_line(stream))
		read_document(stream);
}

static void report_the_end(struct saved_stream *stream)
{
	gathered_finish(stream->gathered);
	if (stream->error)
		report(strerror(stream->error), stream);
	else if (stream->open_arrays)
		report("it is cut off, since its array never ends; hosts may be missing", stream);
	else if (!stream->count)
		report("it is empty; save one with 'gpuinfo-cli query --json'", stream);
}

void saved_stream_read(FILE *file, const struct stream_handler *handler)
{
	struct saved_stream stream = { handler, .file = file, .line = 1 };
	const struct gathered_handler lines = { on_labelled_document, report, &stream };

	stream.gathered = gathered_new(&lines);
	fill(&stream, LOOKAHEAD_BYTES);
	while (!stream.stopped && unread(&stream))
		(stream.skipping ? read_after_error : read_next)(&stream);
	if (!stream.stopped)
		report_the_end(&stream);
	gathered_free(stream.gathered);
	buffer_free(&stream.data);
}
