#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* Returns the length of the character at @s, or 0 if it is malformed. */
static size_t utf8_decode(const unsigned char *s, size_t available, uint32_t *out)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t len = *s < 0x80 ? 1 : *s < 0xc0 ? 0 : *s < 0xe0 ? 2 : *s < 0xf0 ? 3 : 4;
	uint32_t c = len == 1 ? *s : *s & (0xffU >> (len + 1));

	if (!len || len > available || *s > 0xf4)
		return 0;
	for (size_t i = 1; i < len; i++) {
		if ((s[i] & 0xc0) != 0x80)
			return 0;
		c = c << 6 | (s[i] & 0x3f);
	}
	if (c < smallest[len] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff))
		return 0;
	*out = c;
	return len;
}

void text_add_utf8(struct buffer *out, const char *bytes, size_t len)
{
	for (size_t i = 0; i < len;) {
		uint32_t c = 0;
		size_t n = utf8_decode((const unsigned char *)bytes + i, len - i, &c);

		if (c)
			buffer_add(out, bytes + i, n);
		else
			buffer_puts(out, "\xef\xbf\xbd");
		i += n ? n : 1;
	}
}

/* These are the C1 controls, line separators, and the marks that reverse the writing direction. */
static bool steers_terminal(uint32_t c)
{
	return (c >= 0x80 && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
	       (c >= 0x2066 && c <= 0x2069);
}

void text_add_printable(struct buffer *out, const char *text)
{
	const unsigned char *s = (const unsigned char *)text, *end = s + strlen(text);

	while (s < end) {
		uint32_t c = 0;
		size_t n = 0;

		while (s[n] >= ' ' && s[n] < 0x7f)
			n++;
		if (!n)
			n = utf8_decode(s, (size_t)(end - s), &c);
		if (!n || *s < ' ' || *s == 0x7f)
			buffer_printf(out, "\\x%02x", *s);
		else if (steers_terminal(c))
			buffer_printf(out, "\\u%04x", c);
		else
			buffer_add(out, s, n);
		s += n ? n : 1;
	}
}

size_t text_width(const char *text, size_t len)
{
	size_t width = 0;

	for (size_t i = 0; i < len; i++)
		width += (text[i] & 0xc0) != 0x80;
	return width;
}

char *text_trim(char *text)
{
	size_t len;

	text += strspn(text, TEXT_SPACE);
	len = strlen(text);
	while (len && strchr(TEXT_SPACE, text[len - 1]))
		len--;
	text[len] = '\0';
	return text;
}

const char *text_next_word(const char **cursor, const char *separators, size_t *len)
{
	const char *word = *cursor + strspn(*cursor, separators);

	*len = strcspn(word, separators);
	*cursor = word + *len;
	return *len ? word : NULL;
}

bool text_has_word(const char *list, const char *separators, const char *word)
{
	const char *candidate;
	size_t len;

	while ((candidate = text_next_word(&list, separators, &len)))
		if (!strncmp(candidate, word, len) && !word[len])
			return true;
	return false;
}

bool text_to_u64(const char *text, int base, uint64_t *out)
{
	uint64_t value;
	char *end;

	if (!isxdigit((unsigned char)*text))
		return false;
	errno = 0;
	value = strtoull(text, &end, base);
	if (errno || *end)
		return false;
	*out = value;
	return true;
}

const char *text_after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) ? NULL : text + len;
}

enum {
	WORD_MAX = 48
};

/* Returns the number of edits that turn @a into @b, counting two swapped neighbours as one. */
static size_t edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	unsigned char d[WORD_MAX + 1][WORD_MAX + 1] = { 0 };

	for (size_t i = 0; i <= a_len; i++) {
		for (size_t j = 0; j <= b_len; j++) {
			int best = (int)MAX(i, j);

			if (i && j) {
				best = d[i - 1][j - 1] +
				       (tolower((unsigned char)a[i - 1]) != b[j - 1]);
				best = MIN(best, MIN(d[i - 1][j], d[i][j - 1]) + 1);
			}
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, d[i - 2][j - 2] + 1);
			d[i][j] = (unsigned char)best;
		}
	}
	return d[a_len][b_len];
}

void suggestion_offer(struct suggestion *suggestion, const char *word)
{
	size_t typed_len = strlen(suggestion->typed), len = strlen(word), distance;
	size_t allowed = 1 + typed_len / 4;

	if (typed_len > WORD_MAX || len > WORD_MAX)
		return;
	distance = edit_distance(suggestion->typed, typed_len, word, len);
	if (distance > allowed) {
		/* "vram" for "vram_gib" is no typo, but worth a hint if nothing is closer. */
		if (typed_len < 3 || !strcasestr(word, suggestion->typed))
			return;
		distance += WORD_MAX;
	}
	if (!suggestion->best || distance < suggestion->distance) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
}

const char *suggestion_hint(struct suggestion *suggestion)
{
	if (!suggestion->best)
		return "";
	snprintf(suggestion->hint, sizeof(suggestion->hint), " (did you mean '%s'?)",
		 suggestion->best);
	return suggestion->hint;
}
