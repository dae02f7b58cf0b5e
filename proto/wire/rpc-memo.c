#include "proto/wire/rpc-memo.h"

#include "proto/util/hash.h"

#include <ctype.h>

#define ID_KEY "\"id\""
#define ID_DIGITS_MAX 18

/* A request's text with a NUL, which valid JSON lacks, in place of its id's digits. */
struct key {
	char text[MEMO_REQUEST_BYTES_MAX];
	size_t len, id_position;
	json_int_t id;
};

/* Returns the key's entry, or NULL if @text has no id of plain digits. */
static struct rpc_memo_entry *locate(struct rpc_memo *memo, const char *text, size_t len,
				     struct key *key)
{
	const char *end = text + len, *digits, *rest;

	digits =
		len <= sizeof(key->text) ? memmem(text, len, ID_KEY ":", strlen(ID_KEY ":")) : NULL;
	if (!digits)
		return NULL;
	digits += strlen(ID_KEY ":");
	digits += digits < end && *digits == ' ';
	key->id = 0;
	for (rest = digits;
	     rest < end && rest < digits + ID_DIGITS_MAX && isdigit((unsigned char)*rest); rest++)
		key->id = key->id * 10 + (*rest - '0');
	if (rest == digits || rest == end || (*rest != ',' && *rest != '}') ||
	    (*digits == '0' && rest > digits + 1))
		return NULL;
	key->id_position = (size_t)(digits - text);
	key->len = key->id_position + 1 + (size_t)(end - rest);
	memcpy(key->text, text, key->id_position);
	key->text[key->id_position] = '\0';
	memcpy(key->text + key->id_position + 1, rest, (size_t)(end - rest));
	return &memo->entries[hash_bytes(key->text, key->len) % MEMO_ENTRIES];
}

struct rpc_memo_entry *rpc_memo_find(struct rpc_memo *memo, const char *text, size_t len)
{
	struct key key;
	struct rpc_memo_entry *entry = locate(memo, text, len, &key);

	if (!entry || entry->key.len != key.len || memcmp(entry->key.data, key.text, key.len) != 0)
		return NULL;
	json_integer_set(json_object_get(entry->request, "id"), key.id);
	return entry;
}

static void forget(struct rpc_memo *memo, struct rpc_memo_entry *entry)
{
	memo->results_bytes -= entry->result.len;
	buffer_free(&entry->key);
	buffer_free(&entry->result);
	json_decref(entry->request);
	entry->request = NULL;
}

void rpc_memo_add(struct rpc_memo *memo, const char *text, size_t len, json_t *request)
{
	struct key key;
	struct rpc_memo_entry *entry = locate(memo, text, len, &key);
	const char *first = entry ? memmem(text, len, ID_KEY, strlen(ID_KEY)) : NULL;

	/* The digits are the request's own id if it has one and nothing else can spell "id". */
	if (!first || !json_is_integer(json_object_get(request, "id")) || memchr(text, '\\', len) ||
	    memmem(first + 1, len - (size_t)(first + 1 - text), ID_KEY, strlen(ID_KEY)))
		return;
	forget(memo, entry);
	buffer_add(&entry->key, key.text, key.len);
	entry->request = json_incref(request);
}

void rpc_memo_keep(struct rpc_memo *memo, struct rpc_memo_entry *entry, const char *result,
		   size_t len)
{
	if (memo->results_bytes + len > MEMO_RESULTS_BYTES_MAX)
		return;
	memo->results_bytes += len;
	buffer_add(&entry->result, result, len);
}

void rpc_memo_clear(struct rpc_memo *memo)
{
	array_foreach(entry, memo->entries)
		forget(memo, entry);
}
