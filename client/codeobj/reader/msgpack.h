/* MessagePack read in place, token by token, so that a declared count allocates nothing. */
#pragma once

#include "proto/util/buffer.h"
#include "proto/util/error.h"

#include <stdbool.h>

/* Metadata nests five deep, and PAL's a little more. */
#define METADATA_DEPTH_MAX 32

enum token_type {
	TOKEN_NIL,
	TOKEN_BOOLEAN,
	TOKEN_UNSIGNED,
	TOKEN_NEGATIVE,
	TOKEN_REAL,
	TOKEN_STRING,
	TOKEN_BINARY,
	TOKEN_ARRAY,
	TOKEN_MAP,
};

struct token {
	enum token_type type;
	union {
		uint64_t number; /* of a negative one, its magnitude */
		uint64_t count;	 /* of bytes, elements or pairs */
		double real;
	};
	const char *bytes;
};

struct msgpack {
	const char *at, *end;
};

static inline struct msgpack msgpack_of(const char *bytes, size_t len)
{
	return (struct msgpack){ bytes, bytes + len };
}

/* All of these return false for bytes that are malformed or end too soon. */
bool msgpack_next_any(struct msgpack *pack, struct token *token);

/*
 * Reads the next token. Short strings, small numbers and small maps are decoded here, and the rest
 * by libmpack. A library has millions of them, and without this `check` takes over twice as long.
 */
static inline bool msgpack_next(struct msgpack *pack, struct token *token)
{
	unsigned int tag = pack->end - pack->at > 32 ? (unsigned char)*pack->at : 0xff;

	if (tag >> 5 == 5) {
		*token = (struct token){ TOKEN_STRING, { tag & 0x1f }, pack->at + 1 };
		pack->at += 1 + (tag & 0x1f);
		return true;
	}
	if (tag >= 0x90)
		return msgpack_next_any(pack, token);
	*token = tag < 0x80 ? (struct token){ TOKEN_UNSIGNED, { tag }, NULL }
			    : (struct token){ TOKEN_MAP, { tag & 0xf }, NULL };
	pack->at++;
	return true;
}

/* Skips the content of the array or map that @token, just read, opens. Others have none. */
bool msgpack_skip(struct msgpack *pack, const struct token *token);

/* Reads a map's next key, and the first token of its value. */
static inline bool msgpack_next_pair(struct msgpack *pack, struct token *key, struct token *value)
{
	return msgpack_next(pack, key) && key->type < TOKEN_ARRAY && msgpack_next(pack, value);
}

static inline bool token_is(const struct token *token, const char *text)
{
	return token->type == TOKEN_STRING && token->count == strlen(text) &&
	       !memcmp(token->bytes, text, token->count);
}

/* Reads a map up to the first token of @key's value. False too if there is no such key. */
bool msgpack_find(struct msgpack *pack, const char *key, struct token *value);

/* Adds the value that starts with @token, or the key that @token is, as JSON. */
bool msgpack_add_json(struct msgpack *pack, const struct token *token, struct buffer *out);
void msgpack_add_json_key(const struct token *token, struct buffer *out);

/* Appends the one YAML document in @text as MessagePack, so that both have one reader. */
int msgpack_from_yaml(const char *text, size_t len, struct buffer *out, struct error *err);
