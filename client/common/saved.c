#include "client/common/saved.h"

#include "client/common/saved-stream.h"
#include "proto/util/hash.h"
#include "proto/util/json.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

struct reading {
	const struct saved_reader *reader;
	const char *name;	/* of the file that is being read */
	json_t *places;		/* where each host first came */
	json_t *hashes;		/* and the hash of its inventory */
	json_t *folders;	/* those that have been entered, by device and inode */
	struct inventory *held; /* is kept back until it is known whether it is the last */
	size_t file_count;
	bool stopped, conflict;
};

static uint64_t mix(uint64_t a, uint64_t b)
{
	uint64_t hash = (a ^ (b << 1 | b >> 63)) * 0x9e3779b97f4a7c15;

	return hash ^ hash >> 29;
}

/* The order of an object's members does not count, nor does a restart of the daemon. */
static uint64_t hash_value(json_t *value, bool is_inventory)
{
	uint64_t hash = mix(json_typeof(value), (uint64_t)json_integer_value(value));
	const char *key;
	json_t *item;
	size_t i;

	if (json_is_string(value))
		return hash_bytes(json_string_value(value), json_string_length(value));
	if (json_is_array(value))
		json_array_foreach(value, i, item)
			hash = mix(hash, hash_value(item, false));
	if (json_is_object(value))
		json_object_foreach(value, key, item)
			if (!is_inventory ||
			    (strcmp(key, "instance") != 0 && strcmp(key, "generation") != 0))
				hash += mix(hash_bytes(key, strlen(key)), hash_value(item, false));
	return hash;
}

static void on_error(const char *cause, void *data)
{
	const struct reading *reading = data;

	reading->reader->on_error(reading->name, cause, reading->reader->data);
}

static bool is_new_host(struct reading *reading, const struct inventory *inventory, size_t line)
{
	json_int_t hash = (json_int_t)(hash_value(inventory->json, true) >> 1);
	const char *host = inventory->hostname, *earlier = json_get_text(reading->places, host);
	struct error text;

	if (!earlier) {
		error_format(&text, "%s:%zu", reading->name, line);
		json_put(reading->places, host, json_text(text.message));
		json_put(reading->hashes, host, json_integer(hash));
	} else if (hash != json_get_int(reading->hashes, host, -1)) {
		error_format(&text,
			     "its inventory of %.64s, on line %zu, differs from that in %s; remove "
			     "the stale one",
			     host, line, earlier);
		on_error(text.message, reading);
		reading->conflict = true;
	}
	return !earlier;
}

static void pass_on_held(struct reading *reading, bool last)
{
	const struct saved_reader *reader = reading->reader;

	if (reading->held && !reading->stopped && !reading->conflict)
		reading->stopped = !reader->on_inventory(reading->held, last, reader->data);
	inventory_unref(reading->held);
	reading->held = NULL;
}

static bool on_inventory(struct inventory *inventory, size_t line, void *data)
{
	struct reading *reading = data;

	if (is_new_host(reading, inventory, line)) {
		pass_on_held(reading, false);
		reading->held = inventory_ref(inventory);
	}
	return !reading->stopped;
}

static void read_stream(struct reading *reading, FILE *file, const char *name)
{
	const struct stream_handler handler = { on_inventory, on_error, reading };

	reading->name = name;
	saved_stream_read(file, &handler);
}

static void read_file(struct reading *reading, const char *path)
{
	FILE *file = fopen(path, "re");

	reading->file_count++;
	if (!file) {
		reading->reader->on_error(path, strerror(errno), reading->reader->data);
		return;
	}
	read_stream(reading, file, path);
	fclose(file);
}

/* Hidden files and editors' backups are not meant as input. */
static int is_wanted(const struct dirent *entry)
{
	return entry->d_name[0] != '.' && entry->d_name[strlen(entry->d_name) - 1] != '~';
}

/* A symbolic link may lead back to a folder above it. */
static bool is_new_folder(struct reading *reading, const struct stat *st)
{
	struct error key;

	error_format(&key, "%ju %ju", (uintmax_t)st->st_dev, (uintmax_t)st->st_ino);
	if (json_object_get(reading->folders, key.message))
		return false;
	json_put(reading->folders, key.message, json_true());
	return true;
}

static void read_folder(struct reading *reading, const char *path)
{
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_wanted, versionsort);
	struct buffer name = { 0 };

	if (count < 0) {
		reading->file_count++;
		reading->reader->on_error(path, strerror(errno), reading->reader->data);
	}
	for (int i = 0; i < count && !reading->stopped; i++) {
		struct stat st;

		name.len = 0;
		buffer_printf(&name, "%s/%s", path, entries[i]->d_name);
		if (stat(name.data, &st) < 0 || S_ISREG(st.st_mode))
			read_file(reading, name.data);
		else if (S_ISDIR(st.st_mode) && is_new_folder(reading, &st))
			read_folder(reading, name.data);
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

static void read_path(struct reading *reading, const char *path)
{
	if (!strcmp(path, "-")) {
		read_stream(reading, stdin, "standard input");
	} else if (!saved_is_folder(path)) {
		read_file(reading, path);
	} else {
		reading->file_count = 0;
		json_object_clear(reading->folders);
		read_folder(reading, path);
		if (!reading->file_count)
			reading->reader->on_error(path, "the folder has no files",
						  reading->reader->data);
	}
}

bool saved_read(const struct saved_reader *reader, const json_t *paths)
{
	struct reading reading = { reader, .places = json_object(), .hashes = json_object(),
				   .folders = json_object() };

	for (size_t i = 0; i < json_array_size(paths) && !reading.stopped; i++)
		read_path(&reading, json_string_value(json_array_get(paths, i)));
	pass_on_held(&reading, true);
	json_decref(reading.places);
	json_decref(reading.hashes);
	json_decref(reading.folders);
	return !reading.conflict;
}
