#include "client/codeobj/reader/msgpack.h"

#include "proto/util/json.h"

#include <math.h>
#include <mpack.h>

/* Past this, many JSON readers round. */
#define JSON_EXACT_MAX (UINT64_C(1) << 53)

static struct token convert(mpack_token_t raw)
{
	switch (raw.type) {
	case MPACK_TOKEN_BOOLEAN:
		return (struct token){ TOKEN_BOOLEAN, .number = mpack_unpack_boolean(raw) };
	case MPACK_TOKEN_UINT:
		return (struct token){ TOKEN_UNSIGNED, .number = mpack_unpack_uint(raw) };
	case MPACK_TOKEN_SINT:
		return (struct token){ TOKEN_NEGATIVE,
				       .number = -(uint64_t)mpack_unpack_sint(raw) };
	case MPACK_TOKEN_FLOAT:
		return (struct token){ TOKEN_REAL, .real = mpack_unpack_float(raw) };
	case MPACK_TOKEN_ARRAY:
		return (struct token){ TOKEN_ARRAY, .count = raw.length };
	case MPACK_TOKEN_MAP:
		return (struct token){ TOKEN_MAP, .count = raw.length };
	case MPACK_TOKEN_STR:
		return (struct token){ TOKEN_STRING, .count = raw.length };
	case MPACK_TOKEN_BIN:
	case MPACK_TOKEN_EXT:
		return (struct token){ TOKEN_BINARY, .count = raw.length };
	default:
		return (struct token){ TOKEN_NIL, .count = 0 };
	}
}

bool msgpack_next_any(struct msgpack *pack, struct token *token)
{
	mpack_tokbuf_t state = MPACK_TOKBUF_INITIAL_VALUE;
	size_t left = (size_t)(pack->end - pack->at);
	mpack_token_t raw;

	if (!left || mpack_read(&state, &pack->at, &left, &raw) != MPACK_OK)
		return false;
	*token = convert(raw);
	if (token->type != TOKEN_STRING && token->type != TOKEN_BINARY)
		return true;
	if (token->count > left)
		return false;
	token->bytes = pack->at;
	pack->at += token->count;
	return true;
}

static uint64_t tokens_inside(const struct token *token)
{
	if (token->type == TOKEN_MAP)
		return token->count * 2;
	return token->type == TOKEN_ARRAY ? token->count : 0;
}

bool msgpack_skip(struct msgpack *pack, const struct token *token)
{
	struct token next;

	for (uint64_t pending = tokens_inside(token); pending; pending += tokens_inside(&next) - 1)
		if (!msgpack_next(pack, &next))
			return false;
	return true;
}

bool msgpack_find(struct msgpack *pack, const char *key, struct token *value)
{
	struct token map, name;

	if (!msgpack_next(pack, &map) || map.type != TOKEN_MAP)
		return false;
	for (uint64_t i = 0; i < map.count && msgpack_next_pair(pack, &name, value); i++) {
		if (token_is(&name, key))
			return true;
		if (!msgpack_skip(pack, value))
			break;
	}
	return false;
}

static void add_unquoted(const struct token *token, struct buffer *out)
{
	if (token->type == TOKEN_BINARY) {
		for (uint64_t i = 0; i < token->count; i++)
			buffer_printf(out, "%02x", (unsigned char)token->bytes[i]);
	} else if (token->type == TOKEN_UNSIGNED || token->type == TOKEN_NEGATIVE) {
		if (token->type == TOKEN_NEGATIVE)
			buffer_putc(out, '-');
		buffer_add_uint(out, token->number);
	} else if (token->type == TOKEN_REAL) {
		buffer_printf(out, "%.17g", token->real);
	} else if (token->type == TOKEN_BOOLEAN) {
		buffer_puts(out, token->number ? "true" : "false");
	} else {
		buffer_puts(out, "null");
	}
}

/* PAL's register numbers are keys, which JSON can only have as strings. */
void msgpack_add_json_key(const struct token *token, struct buffer *out)
{
	if (token->type == TOKEN_STRING) {
		buffer_add_json_string(out, token->bytes, token->count);
		return;
	}
	buffer_putc(out, '"');
	add_unquoted(token, out);
	buffer_putc(out, '"');
}

static bool needs_quotes(const struct token *token)
{
	if (token->type == TOKEN_REAL)
		return !isfinite(token->real);
	return token->type == TOKEN_STRING || token->type == TOKEN_BINARY ||
	       token->number > JSON_EXACT_MAX;
}

static bool add_json(struct msgpack *pack, const struct token *token, int depth, struct buffer *out)
{
	bool map = token->type == TOKEN_MAP;

	if (!map && token->type != TOKEN_ARRAY) {
		(needs_quotes(token) ? msgpack_add_json_key : add_unquoted)(token, out);
		return true;
	}
	buffer_putc(out, map ? '{' : '[');
	for (uint64_t i = 0; i < token->count; i++) {
		struct token key, value;

		if (!(map ? msgpack_next_pair(pack, &key, &value) : msgpack_next(pack, &value)))
			return false;
		buffer_add_json_comma(out);
		if (map) {
			msgpack_add_json_key(&key, out);
			buffer_putc(out, ':');
		}
		if (depth == METADATA_DEPTH_MAX || !add_json(pack, &value, depth + 1, out))
			return false;
	}
	buffer_putc(out, map ? '}' : ']');
	return true;
}

bool msgpack_add_json(struct msgpack *pack, const struct token *token, struct buffer *out)
{
	return add_json(pack, token, 1, out);
}
