/*
 * What srun, pdsh, clush and ansible put around the inventories that they gather: labels before
 * lines or pieces of lines, headings above them, and messages of their own.
 */
#pragma once

#include <stddef.h>

struct gathered;

struct gathered_handler {
	/* The labelled lines of @host have added up to one JSON object. */
	void (*on_document)(const char *host, const char *text, size_t len, void *data);
	/* A host gave no inventory, or a tool says that it failed. */
	void (*on_failure)(const char *cause, void *data);
	void *data;
};

struct gathered *gathered_new(const struct gathered_handler *handler);
void gathered_free(struct gathered *gathered);

/* Call this at the end of the input. It reports the hosts that never gave a whole document. */
void gathered_finish(struct gathered *gathered);

/*
 * Takes a line of @len bytes, without its end, that does not begin a document. Returns how many
 * bytes it used, which is fewer if a document follows a heading on the line; or -1 if the line is
 * from none of these tools.
 */
ptrdiff_t gathered_read_line(struct gathered *gathered, const char *line, size_t len);

/* Notes that a document without labels has come. Returns the host whose heading it has, or NULL. */
const char *gathered_note_document(struct gathered *gathered);
