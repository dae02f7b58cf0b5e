#include "client/common/gathered.h"

#include "client/common/saved-stream.h"
#include "client/common/string-set.h"
#include "proto/util/alloc.h"
#include "proto/util/text.h"

#include <stdlib.h>
#include <sys/param.h>

/* A label may name many hosts, as in "node[1-3,7]", but a longer one is something else. */
#define LABEL_BYTES_MAX 255
#define MESSAGE_BYTES_MAX 300
#define RULE "---------------"

struct host {
	struct buffer document; /* the part of one that has come so far */
	size_t depth;		/* of the braces in it */
	bool in_string, escaped;
	bool answered;
	char *message; /* the last line that was no part of a document, or NULL */
};

struct gathered {
	const struct gathered_handler *handler;
	struct string_set names;
	struct buffer hosts; /* a struct host for each of those */
	/* The host whose heading came last; "" after one of ansible's remarks; or NULL. */
	char *section;
	enum {
		NO_RULE,
		AFTER_FIRST_RULE,
		BEFORE_SECOND_RULE
	} rules;
};

struct text_span {
	const char *text;
	size_t len;
};

static bool starts_with(struct text_span span, const char *prefix)
{
	return span.len >= strlen(prefix) && !memcmp(span.text, prefix, strlen(prefix));
}

static struct text_span skip(struct text_span span, size_t len)
{
	return (struct text_span){ span.text + MIN(len, span.len), span.len - MIN(len, span.len) };
}

/* Where @text ends in @span, or 0 if it is not there. */
static size_t find_end(struct text_span span, const char *text)
{
	const char *found = memmem(span.text, span.len, text, strlen(text));

	return found ? (size_t)(found - span.text) + strlen(text) : 0;
}

static struct host *host_at(const struct gathered *gathered, size_t position)
{
	return (struct host *)gathered->hosts.data + position;
}

/* The result is valid until the next call. */
static struct host *find_host(struct gathered *gathered, const char *name)
{
	size_t position;

	if (string_set_add(&gathered->names, name, strlen(name), &position))
		buffer_add(&gathered->hosts, &(struct host){ 0 }, sizeof(struct host));
	return host_at(gathered, position);
}

static void note_message(struct host *host, struct text_span message)
{
	if (!message.len)
		return;
	free(host->message);
	host->message = xstrndup(message.text, MIN(message.len, MESSAGE_BYTES_MAX));
}

/* srun cuts a line anywhere, so only the braces can tell where a document ends. */
static size_t follow_braces(struct host *host, struct text_span piece)
{
	size_t i = 0;

	while (i < piece.len) {
		char c = piece.text[i++];

		if (host->escaped)
			host->escaped = false;
		else if (c == '"')
			host->in_string = !host->in_string;
		else if (host->in_string)
			host->escaped = c == '\\';
		else if (c == '{')
			host->depth++;
		else if (c == '}' && --host->depth == 0)
			break;
	}
	return i;
}

static void end_document(struct gathered *gathered, const char *name, struct host *host)
{
	const struct gathered_handler *handler = gathered->handler;

	handler->on_document(name, host->document.data, host->document.len, handler->data);
	buffer_free(&host->document);
	free(host->message);
	*host = (struct host){ .answered = true };
}

static void read_piece(struct gathered *gathered, const char *name, struct text_span piece)
{
	struct host *host = find_host(gathered, name);

	/* A whole inventory begins, so the one before it under this label was cut off. */
	if (host->depth && starts_with(piece, SAVED_START))
		end_document(gathered, name, host);
	while (piece.len && !starts_with(piece, "gpuinfo-cli: ") &&
	       (host->depth || *piece.text == '{')) {
		size_t len = follow_braces(host, piece);

		buffer_add(&host->document, piece.text, len);
		piece = skip(piece, len);
		if (!host->depth || host->document.len > SAVED_BYTES_MAX)
			end_document(gathered, name, host);
	}
	note_message(host, piece);
}

static bool is_slurm(const char *label)
{
	return text_has_word("srun salloc sbatch slurmstepd", " ", label);
}

static bool is_tool(const char *label)
{
	return is_slurm(label) || !strcmp(label, "clush") || text_after(label, "pdsh@");
}

/* Slurm also reports on its progress. pdsh and clush speak only when a host has failed. */
static void read_notice(struct gathered *gathered, const char *tool, struct text_span message)
{
	struct error cause;

	if (is_slurm(tool) && !starts_with(message, "error: "))
		return;
	error_format(&cause, "%s: %.*s", tool, (int)MIN(message.len, MESSAGE_BYTES_MAX),
		     message.text);
	gathered->handler->on_failure(cause.message, gathered->handler->data);
}

static void begin_section(struct gathered *gathered, const char *name, size_t len)
{
	free(gathered->section);
	gathered->section = xstrndup(name, MIN(len, LABEL_BYTES_MAX));
	if (len && !is_tool(gathered->section))
		find_host(gathered, gathered->section);
}

static void read_section_line(struct gathered *gathered, struct text_span line)
{
	if (is_tool(gathered->section))
		read_notice(gathered, gathered->section, line);
	else if (*gathered->section)
		note_message(find_host(gathered, gathered->section), line);
}

/* clush -b and dshbak put the names of the hosts between two rules. */
static bool read_ruled_heading(struct gathered *gathered, struct text_span line)
{
	if (starts_with(line, RULE)) {
		gathered->rules = gathered->rules == NO_RULE ? AFTER_FIRST_RULE : NO_RULE;
		return true;
	}
	if (gathered->rules != AFTER_FIRST_RULE)
		return false;
	begin_section(gathered, line.text, line.len);
	gathered->rules = BEFORE_SECOND_RULE;
	return true;
}

/*
 * "node1 | CHANGED | rc=0 >>" has the output under it. With -o that follows "(stdout) ", and if the
 * host failed or with -v, ansible's own JSON follows "=> ". Returns the heading's length.
 */
static size_t read_ansible_heading(struct gathered *gathered, struct text_span line,
				   size_t name_len)
{
	size_t len = find_end(line, " | (stdout) ");

	begin_section(gathered, line.text, name_len);
	if (!len)
		len = find_end(line, " => ");
	if (len && starts_with(skip(line, len), "{"))
		return len;
	read_section_line(gathered, skip(line, name_len + strlen(" | ")));
	return line.len;
}

static bool is_ansible_remark(struct text_span line)
{
	return starts_with(line, "[WARNING]") || starts_with(line, "[DEPRECATION WARNING]") ||
	       starts_with(line, "No config file found") ||
	       (starts_with(line, "Using ") && find_end(line, " as config file"));
}

static bool read_labelled(struct gathered *gathered, struct text_span line, size_t label_len)
{
	struct text_span rest = skip(line, label_len + strlen(": "));
	char label[LABEL_BYTES_MAX + 1] = "";
	bool taken = true;

	memcpy(label, line.text, label_len);
	if (is_tool(label))
		read_notice(gathered, label, rest);
	/* Under a heading, what looks like a label is more likely the start of a message. */
	else if (!gathered->section || starts_with(rest, "{") ||
		 string_set_has(&gathered->names, label))
		read_piece(gathered, label, rest);
	else
		taken = false;
	return taken;
}

/* The length of the first word, without a colon at its end. 0 if that cannot be a name. */
static size_t name_length(struct text_span line)
{
	size_t len = 0;

	while (len < line.len && len <= LABEL_BYTES_MAX && !strchr("{\" \t", line.text[len]))
		len++;
	if (len > LABEL_BYTES_MAX)
		return 0;
	return len && line.text[len - 1] == ':' ? len - 1 : len;
}

ptrdiff_t gathered_read_line(struct gathered *gathered, const char *text, size_t len)
{
	struct text_span line = { text, len };
	size_t name_len = name_length(line);
	struct text_span rest = skip(line, name_len);

	if (read_ruled_heading(gathered, line))
		return (ptrdiff_t)len;
	if (is_ansible_remark(line))
		begin_section(gathered, "", 0);
	else if (name_len && starts_with(rest, " | "))
		len = read_ansible_heading(gathered, line, name_len);
	else if (name_len && (starts_with(rest, ": ") || (rest.len == 1 && *rest.text == ':')) &&
		 read_labelled(gathered, line, name_len))
		return (ptrdiff_t)len;
	else if (gathered->section)
		read_section_line(gathered, line);
	else
		return -1;
	return (ptrdiff_t)len;
}

const char *gathered_note_document(struct gathered *gathered)
{
	if (!gathered->section || !*gathered->section)
		return NULL;
	find_host(gathered, gathered->section)->answered = true;
	return gathered->section;
}

struct gathered *gathered_new(const struct gathered_handler *handler)
{
	struct gathered *gathered = xmalloc(sizeof(*gathered));

	*gathered = (struct gathered){ .handler = handler };
	return gathered;
}

void gathered_finish(struct gathered *gathered)
{
	struct error cause;

	for (size_t i = 0; i < string_set_count(&gathered->names); i++) {
		const char *name = string_set_get(&gathered->names, i, NULL);
		struct host *host = host_at(gathered, i);

		if (host->depth)
			end_document(gathered, name, host);
		if (host->answered)
			continue;
		error_format(&cause, "'%s' gave no inventory%s%s", name, host->message ? ": " : "",
			     host->message ? host->message : "");
		gathered->handler->on_failure(cause.message, gathered->handler->data);
	}
}

void gathered_free(struct gathered *gathered)
{
	for (size_t i = 0; i < string_set_count(&gathered->names); i++) {
		buffer_free(&host_at(gathered, i)->document);
		free(host_at(gathered, i)->message);
	}
	string_set_free(&gathered->names);
	buffer_free(&gathered->hosts);
	free(gathered->section);
	free(gathered);
}
