#include "client/common/saved.h"

#include "client/common/saved-stream.h"
#include "client/common/string-set.h"
#include "proto/util/hash.h"
#include "proto/util/json.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

/* A host's first inventory, against which any later one is held. */
struct first_inventory {
	uint64_t hash;
	size_t file; /* its number in the file names */
	size_t line;
};

struct saved_input {
	const struct saved_handler *handler;
	struct string_set file_names;
	size_t file; /* the number of the one that is being read */
	struct string_set hostnames;
	struct buffer firsts;	   /* a struct first_inventory for each of those */
	struct string_set folders; /* the device and inode of each that has been entered */
	struct inventory *held;	   /* is kept back until it is known whether it is the last */
	size_t file_count;
	bool stopped, conflict;
};

static uint64_t mix(uint64_t a, uint64_t b)
{
	uint64_t hash = (a ^ (b << 1 | b >> 63)) * 0x9e3779b97f4a7c15;

	return hash ^ hash >> 29;
}

/* These change when the daemon restarts, and each command's private daemon has its own. */
static bool is_about_the_daemon(const char *key)
{
	return !strcmp(key, "instance") || !strcmp(key, "generation") || !strcmp(key, "since");
}

/* The order of an object's members does not count. */
static uint64_t hash_value(json_t *value)
{
	uint64_t hash = mix(json_typeof(value), (uint64_t)json_integer_value(value));
	const char *key;
	json_t *item;
	size_t i;

	if (json_is_string(value))
		return hash_bytes(json_string_value(value), json_string_length(value));
	if (json_is_array(value))
		json_array_foreach(value, i, item)
			hash = mix(hash, hash_value(item));
	if (json_is_object(value))
		json_object_foreach(value, key, item)
			if (!is_about_the_daemon(key))
				hash += mix(hash_bytes(key, strlen(key)), hash_value(item));
	return hash;
}

static void on_error(const char *cause, void *data)
{
	const struct saved_input *input = data;

	input->handler->on_error(string_set_get(&input->file_names, input->file, NULL), cause,
				 input->handler->data);
}

static bool is_new_host(struct saved_input *input, const struct inventory *inventory, size_t line)
{
	struct first_inventory this = { hash_value(inventory->json), input->file, line };
	const struct first_inventory *first;
	const char *host = inventory->hostname;
	struct error text;
	size_t number;

	if (string_set_add(&input->hostnames, host, strlen(host), &number)) {
		buffer_add(&input->firsts, &this, sizeof(this));
		return true;
	}
	first = (const struct first_inventory *)input->firsts.data + number;
	if (first->hash != this.hash) {
		error_format(&text,
			     "its inventory of %.64s, on line %zu, differs from that in %s:%zu; "
			     "remove the stale one",
			     host, line, string_set_get(&input->file_names, first->file, NULL),
			     first->line);
		on_error(text.message, input);
		input->conflict = true;
	}
	return false;
}

static void pass_on_held(struct saved_input *input, bool last)
{
	const struct saved_handler *handler = input->handler;

	if (input->held && !input->stopped && !input->conflict)
		input->stopped = !handler->on_inventory(input->held, last, handler->data);
	inventory_unref(input->held);
	input->held = NULL;
}

static bool on_inventory(struct inventory *inventory, size_t line, void *data)
{
	struct saved_input *input = data;

	if (is_new_host(input, inventory, line)) {
		pass_on_held(input, false);
		input->held = inventory_ref(inventory);
	}
	return !input->stopped;
}

static void read_stream(struct saved_input *input, FILE *file, const char *name)
{
	const struct stream_handler stream = { on_inventory, on_error, input };

	string_set_add(&input->file_names, name, strlen(name), &input->file);
	saved_stream_read(file, &stream);
}

static void read_file(struct saved_input *input, const char *path)
{
	FILE *file = fopen(path, "re");

	input->file_count++;
	if (!file) {
		input->handler->on_error(path, strerror(errno), input->handler->data);
		return;
	}
	read_stream(input, file, path);
	fclose(file);
}

/* Hidden files and editors' backups are not meant as input. */
static int is_wanted(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_name[strlen(entry->d_name) - 1] != '~';
}

/* A symbolic link may lead back to a folder above it. */
static bool is_new_folder(struct saved_input *input, const struct stat *st)
{
	const uint64_t identity[] = { st->st_dev, st->st_ino };
	size_t number;

	return string_set_add(&input->folders, identity, sizeof(identity), &number);
}

static void read_folder(struct saved_input *input, const char *path)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_wanted, versionsort);
	struct buffer name = { 0 };

	if (count < 0) {
		input->file_count++;
		input->handler->on_error(path, strerror(errno), input->handler->data);
	}
	for (int i = 0; i < count && !input->stopped; i++) {
		struct stat st;

		name.len = 0;
		buffer_printf(&name, "%s/%s", path, entries[i]->d_name);
		if (stat(name.data, &st) < 0 || S_ISREG(st.st_mode))
			read_file(input, name.data);
		else if (S_ISDIR(st.st_mode) && is_new_folder(input, &st))
			read_folder(input, name.data);
	}
	for (int i = 0; i < count; i++)
		free(entries[i]);
	free(entries);
	buffer_free(&name);
}

bool saved_is_folder(const char *path)
{
	struct stat st;

	return strcmp(path, "-") != 0 && stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

static void read_path(struct saved_input *input, const char *path)
{
	if (!strcmp(path, "-")) {
		read_stream(input, stdin, "standard input");
	} else if (!saved_is_folder(path)) {
		read_file(input, path);
	} else {
		input->file_count = 0;
		string_set_free(&input->folders);
		read_folder(input, path);
		if (!input->file_count)
			input->handler->on_error(path, "the folder has no files",
						 input->handler->data);
	}
}

bool saved_read(const struct saved_handler *handler, const json_t *paths)
{
	struct saved_input input = { .handler = handler };

	for (size_t i = 0; i < json_array_size(paths) && !input.stopped; i++)
		read_path(&input, json_string_value(json_array_get(paths, i)));
	pass_on_held(&input, true);
	string_set_free(&input.file_names);
	string_set_free(&input.hostnames);
	buffer_free(&input.firsts);
	string_set_free(&input.folders);
	return !input.conflict;
}
