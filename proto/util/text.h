/* Text that comes from devices, files and people. */
#pragma once

#include "proto/util/buffer.h"

#include <stdbool.h>

/* Some editors begin a file with this byte order mark. */
#define UTF8_MARK "\xef\xbb\xbf"
#define TEXT_SPACE " \t\r\n"
/* People, shells and CMake each separate lists in their own way. */
#define TEXT_LIST_SEPARATORS ",;" TEXT_SPACE

/* Adds @len bytes as valid UTF-8: any other byte, and NUL, becomes U+FFFD. */
void text_add_utf8(struct buffer *out, const char *bytes, size_t len);

/* Adds @text with whatever could steer a terminal written as \xNN or \uNNNN. */
void text_add_printable(struct buffer *out, const char *text);

/* The number of characters in the first @len bytes of valid UTF-8. */
size_t text_width(const char *text, size_t len);

/* Cuts the white space off both ends, in place. */
char *text_trim(char *text);

/*
 * Returns the next run without @separators at *cursor, with its length, and moves
 * the cursor past it. NULL at the end.
 */
const char *text_next_word(const char **cursor, const char *separators, size_t *len);

/* Whether @word is one of the words in @list. */
bool text_has_word(const char *list, const char *separators, const char *word);

/* Parses all of @text as an unsigned number. No sign, no white space, no overflow. */
bool text_to_u64(const char *text, int base, uint64_t *out);

/* What follows @prefix in @text, or NULL if it does not start so. */
const char *text_after(const char *text, const char *prefix);

/* Finds the known word that a mistyped one meant. Set @typed, offer each word, read the hint. */
struct suggestion {
	const char *typed;
	const char *best;
	size_t distance;
	char hint[96];
};

void suggestion_offer(struct suggestion *suggestion, const char *word);

/* " (did you mean 'WORD'?)", or "" if nothing came close. */
const char *suggestion_hint(struct suggestion *suggestion);
