#include "client/common/groups.h"

#include "client/common/cli.h"
#include "client/common/hostlist.h"
#include "proto/util/alloc.h"
#include "proto/util/hash.h"
#include "proto/util/json.h"
#include "proto/util/log.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define MEMORY_BYTES_MAX (1 << 20)

struct entry {
	size_t offset, len;
	char *hostnames; /* each ends with a NUL */
	size_t hostnames_len, count;
};

static struct entry *entry_at(const struct groups *groups, size_t position)
{
	return (struct entry *)groups->list.data + position;
}

static _Noreturn void exit_spill_failed(void)
{
	log_errno(-errno, "cannot use a temporary file");
	exit(EXIT_UNKNOWN);
}

static void store_body(struct groups *groups, const char *body, size_t len)
{
	if (!groups->spill && groups->total + len > MEMORY_BYTES_MAX &&
	    !(groups->spill = tmpfile()))
		exit_spill_failed();
	if (!groups->spill)
		buffer_add(&groups->bodies, body, len);
	else if (fwrite(body, 1, len, groups->spill) != len || fflush(groups->spill))
		exit_spill_failed();
	groups->total += len;
}

static const char *load_body(struct groups *groups, const struct entry *entry, struct buffer *room)
{
	size_t in_memory = groups->bodies.len;

	if (entry->offset + entry->len <= in_memory)
		return buffer_text(&groups->bodies) + entry->offset;
	if (pread(fileno(groups->spill), buffer_reserve(room, entry->len), entry->len,
		  (off_t)(entry->offset - in_memory)) != (ssize_t)entry->len)
		exit_spill_failed();
	return room->data;
}

static struct entry *find_or_add(struct groups *groups, const char *body, size_t len)
{
	struct entry fresh = { .offset = groups->total, .len = len }, *entry = NULL;
	size_t count = groups->list.len / sizeof(fresh);
	uint64_t hash = hash_bytes(body, len);
	struct buffer room = { 0 };
	const json_t *position;

	/* Another body with the same hash moves on to the next key. */
	for (;
	     !entry && (position = json_object_getn(groups->by_hash, (char *)&hash, sizeof(hash)));
	     hash++) {
		entry = entry_at(groups, (size_t)json_integer_value(position));
		if (entry->len != len || memcmp(load_body(groups, entry, &room), body, len) != 0)
			entry = NULL;
	}
	buffer_free(&room);
	if (entry)
		return entry;
	json_object_setn_new_nocheck(groups->by_hash, (char *)&hash, sizeof(hash),
				     json_integer((json_int_t)count));
	store_body(groups, body, len);
	buffer_add(&groups->list, &fresh, sizeof(fresh));
	return entry_at(groups, count);
}

void groups_add(struct groups *groups, const char *hostname, const char *body, size_t len)
{
	size_t size = strlen(hostname) + 1;
	struct entry *entry;

	if (!groups->by_hash)
		groups->by_hash = json_object();
	entry = find_or_add(groups, body, len);
	entry->hostnames = xreallocarray(entry->hostnames, entry->hostnames_len + size, 1);
	memcpy(entry->hostnames + entry->hostnames_len, hostname, size);
	entry->hostnames_len += size;
	entry->count++;
}

static int compare_names(const void *a, const void *b)
{
	return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

void groups_finish(struct groups *groups, group_fn *fn, void *data)
{
	struct buffer room = { 0 };

	for (size_t i = 0; i < groups->list.len / sizeof(struct entry); i++) {
		const struct entry *entry = entry_at(groups, i);
		struct group group = { xcalloc(entry->count, sizeof(char *)), entry->count,
				       load_body(groups, entry, &room), entry->len };
		const char *name = entry->hostnames;

		for (size_t n = 0; n < entry->count; n++, name += strlen(name) + 1)
			group.hostnames[n] = name;
		qsort(group.hostnames, group.count, sizeof(char *), compare_names);
		fn(&group, data);
		free(group.hostnames);
		free(entry->hostnames);
	}
	if (groups->spill)
		fclose(groups->spill);
	json_decref(groups->by_hash);
	buffer_free(&groups->bodies);
	buffer_free(&groups->list);
	buffer_free(&room);
	*groups = (struct groups){ 0 };
}

json_t *group_parse(const struct group *group)
{
	struct buffer text = { 0 };
	json_t *result;

	buffer_putc(&text, '{');
	buffer_add(&text, group->body, group->len);
	buffer_putc(&text, '}');
	result = json_loadb(text.data, text.len, 0, NULL);
	buffer_free(&text);
	return result;
}

void group_write_json(const struct group *group, struct buffer *out)
{
	buffer_puts(out, "{\"hostnames\":[");
	for (size_t i = 0; i < group->count; i++) {
		buffer_add_json_comma(out);
		buffer_add_json_string(out, group->hostnames[i], strlen(group->hostnames[i]));
	}
	buffer_puts(out, group->len ? "]," : "]");
	buffer_add(out, group->body, group->len);
	buffer_putc(out, '}');
}

void group_write_heading(const struct group *group, struct buffer *out)
{
	json_t *names = json_array();

	for (size_t i = 0; i < group->count; i++)
		json_array_append_new(names, json_text(group->hostnames[i]));
	hostlist_add(out, names, HOSTLIST_FOLD_ALL);
	json_decref(names);
	if (group->count > 1)
		buffer_printf(out, " (%zu hosts)", group->count);
	buffer_puts(out, ":\n");
}
