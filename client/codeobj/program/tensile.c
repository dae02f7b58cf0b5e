#include "client/codeobj/program/tensile.h"

#include "client/codeobj/program/name.h"
#include "client/codeobj/reader/input.h"
#include "client/codeobj/reader/msgpack.h"
#include "proto/util/text.h"

#include <limits.h>
#include <zlib.h>

#define PREFIX "TensileLibrary"

bool tensile_is_file(const char *name)
{
	return text_after(name, PREFIX) || text_after(name, "Kernels.so-");
}

/* These are the forms of ROCm 5.3 and later, of 5.2, and of the releases before. */
bool tensile_is_index(const char *name)
{
	return (text_after(name, PREFIX "_lazy_gfx") || text_after(name, PREFIX "_gfx") ||
		text_after(name, PREFIX ".")) &&
	       name_matches(name, "*.dat *.dat.zlib *.yaml");
}

bool tensile_is_readable_index(const char *name)
{
	return text_after(name, PREFIX "_lazy_gfx") && name_matches(name, "*.dat *.dat.zlib");
}

bool tensile_is_code(const char *name)
{
	const char *suffix = strrchr(name, '.');

	return suffix && (!strcmp(suffix, ".co") || !strcmp(suffix, ".hsaco"));
}

/* The index is a tree of conditions whose shape varies, with the names of pieces at its leaves. */
static bool list_pieces(const char *bytes, size_t len, struct buffer *pieces)
{
	struct msgpack pack = msgpack_of(bytes, len), whole = pack;
	struct token token;

	if (!msgpack_next(&whole, &token) || !msgpack_skip(&whole, &token))
		return false;
	while (pack.at < whole.at && msgpack_next(&pack, &token)) {
		if (token.type != TOKEN_STRING || token.count > NAME_MAX ||
		    token.count <= strlen(PREFIX "_") ||
		    memcmp(token.bytes, PREFIX "_", strlen(PREFIX "_")) != 0)
			continue;
		buffer_add(pieces, token.bytes, strnlen(token.bytes, token.count));
		buffer_putc(pieces, '\0');
	}
	return true;
}

/* Nothing records the unpacked size. */
static bool inflate_index(const char *bytes, size_t len, struct buffer *out)
{
	int status = Z_BUF_ERROR;

	for (uLongf room = MIB; status == Z_BUF_ERROR && room <= INPUT_LOAD_MAX; room *= 4) {
		uLongf size = room;

		status = uncompress((Bytef *)buffer_reserve(out, room), &size, (const Bytef *)bytes,
				    len);
		out->len = status == Z_OK ? size : 0;
	}
	return status == Z_OK;
}

bool tensile_read_index(const char *name, const char *bytes, size_t len, struct buffer *pieces)
{
	struct buffer plain = { 0 };
	bool ok;

	if (!name_matches(name, "*.zlib"))
		return list_pieces(bytes, len, pieces);
	ok = inflate_index(bytes, len, &plain) && list_pieces(plain.data, plain.len, pieces);
	buffer_free(&plain);
	return ok;
}
