/* Static libraries, with GNU's or BSD's long member names. */
#include "client/codeobj/reader/walk.h"
#include "proto/util/text.h"

#include <ar.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>

struct archive_member {
	struct span span;
	char name[NAME_MAX + 1];
};

/* Fields are padded with spaces, and have no NUL. @out has room for one. */
static char *field_text(const char *field, size_t size, char *out)
{
	memcpy(out, field, size);
	out[size] = '\0';
	return text_trim(out);
}

static int read_long_name(struct archive_member *member, struct span long_names)
{
	const char *gnu = text_after(member->name, "/"), *bsd = text_after(member->name, "#1/");
	uint64_t number;
	int r = 0;

	if (gnu && text_to_u64(gnu, 10, &number)) {
		r = span_peek(span_after(long_names, number), member->name, NAME_MAX);
		member->name[strcspn(member->name, "\n")] = '\0';
	} else if (bsd && text_to_u64(bsd, 10, &number)) {
		memset(member->name, 0, sizeof(member->name));
		r = span_read(member->span, 0, member->name, MIN(number, NAME_MAX),
			      "an archive member's name");
		member->span = span_after(member->span, number);
	}
	return r;
}

/* Reads the member at the start of @rest, and moves past it. */
static int next_member(struct span *rest, struct archive_member *member)
{
	struct ar_hdr header;
	char digits[sizeof(header.ar_size) + 1];
	uint64_t size;
	int r = span_read(*rest, 0, &header, sizeof(header), "an archive member's header");

	if (r < 0)
		return r;
	if (!has_magic(header.ar_fmag, ARFMAG) ||
	    !text_to_u64(field_text(header.ar_size, sizeof(header.ar_size), digits), 10, &size))
		return span_corrupt(*rest, "expected an archive member at offset %" PRIu64,
				    rest->offset);
	field_text(header.ar_name, sizeof(header.ar_name), member->name);
	r = span_slice(*rest, sizeof(header), size, "an archive member", &member->span);
	*rest = span_after(*rest, sizeof(header) + size + size % 2);
	return r;
}

static int walk_member(struct binary_walk *walk, struct archive_member *member,
		       struct span long_names)
{
	int r = read_long_name(member, long_names);
	size_t len = strlen(member->name);

	if (r < 0)
		return r;
	if (len && member->name[len - 1] == '/')
		member->name[len - 1] = '\0';
	walk->member = member->name;
	r = walk_file(walk, member->span);
	walk->member = NULL;
	if (r < 0)
		error_format(&walk->binary->err, "member %s: %s", member->name,
			     walk->binary->err.message);
	return r;
}

int walk_archive(struct binary_walk *walk, struct span span)
{
	struct span rest = span_after(span, SARMAG), long_names = span_after(span, span.size);
	int r = 0;

	while (r == 0 && rest.size) {
		struct archive_member member = { 0 };

		r = next_member(&rest, &member);
		if (r == 0 && !strcmp(member.name, "//"))
			long_names = member.span;
		else if (r == 0 && strcmp(member.name, "/") != 0)
			r = walk_member(walk, &member, long_names);
	}
	return r;
}
