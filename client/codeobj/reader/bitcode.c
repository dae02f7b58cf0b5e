/*
 * The target of bare LLVM bitcode, which has no label. It is in the function attributes near
 * the front. LLVM writes those unabbreviated, each character as a variable-width number in
 * groups of six bits, so that they can be found without decoding the blocks around them.
 */
#include "client/codeobj/reader/walk.h"
#include "proto/util/text.h"

#include <sys/param.h>

#define SEARCHED_MAX MIB
#define VALUE_MAX 4096

struct bits {
	const unsigned char *bytes;
	size_t position, end;
};

static unsigned int next_group(struct bits *bits)
{
	const unsigned char *at = bits->bytes + bits->position / 8;
	unsigned int shift = bits->position % 8;

	if (bits->position + 16 > bits->end)
		return 0;
	bits->position += 6;
	return (at[0] | (unsigned int)at[1] << 8) >> shift & 0x3f;
}

static unsigned int next_character(struct bits *bits)
{
	unsigned int low = next_group(bits);

	return low & 0x20 ? (low & 0x1f) | next_group(bits) << 5 : low;
}

static bool skip_text(struct bits *bits, const char *text)
{
	do {
		if (next_character(bits) != (unsigned char)*text)
			return false;
	} while (*text++);
	return true;
}

/* Finds the attribute @key, and leaves @bits after it. */
static bool find_attribute(struct bits *bits, const char *key, char value[VALUE_MAX])
{
	for (size_t start = bits->position; start < bits->end; start++) {
		size_t len = 0;

		bits->position = start;
		if (!skip_text(bits, key))
			continue;
		while (len < VALUE_MAX - 1 && (value[len] = (char)next_character(bits)))
			len++;
		value[len] = '\0';
		return true;
	}
	return false;
}

static enum feature find_feature(const char *features, const char *name)
{
	const char *found = strstr(features, name);

	if (!found || found == features)
		return FEATURE_UNSTATED;
	return found[-1] == '+' ? FEATURE_ON : FEATURE_OFF;
}

static int find_target(struct bits *bits, struct target *target)
{
	char value[VALUE_MAX];
	struct error ignored;

	if (!find_attribute(bits, "target-cpu", value))
		return 0;
	if (target_parse(value, strlen(value), target, &ignored) < 0)
		return 1;
	if (find_attribute(bits, "target-features", value)) {
		target->sramecc = find_feature(value, "sramecc");
		target->xnack = find_feature(value, "xnack");
	}
	return 0;
}

int bitcode_read_target(struct span span, struct target *target)
{
	struct buffer front = { 0 };
	int r = span_load(span, 0, MIN(span.size, SEARCHED_MAX), "bitcode", &front);

	if (r == 0)
		r = find_target(&(struct bits){ (unsigned char *)front.data, 0, front.len * 8 },
				target);
	buffer_free(&front);
	return r;
}
