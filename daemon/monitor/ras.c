#include "daemon/monitor/ras.h"

#include "daemon/sysfs.h"
#include "proto/model/field.h"
#include "proto/util/alloc.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#define EVENT_FILE "event_state"
#define BAD_PAGES_FILE "gpu_vram_bad_pages"
#define BAD_PAGES_POLICY "/sys/module/amdgpu/parameters/bad_page_threshold"
#define VRAM_BYTES_PER_BAD_PAGE (100 << 20)

struct ras {
	bool due;
	json_int_t events; /* their sum, when it was last read */
	json_t *counts;	   /* the readings that were made when they were last due */
	json_t *unreadable;
};

struct ras *ras_new(void)
{
	struct ras *ras = xcalloc(1, sizeof(*ras));

	ras->due = true;
	return ras;
}

void ras_free(struct ras *ras)
{
	json_decref(ras->counts);
	json_decref(ras->unreadable);
	free(ras);
}

void ras_set_due(struct ras *ras)
{
	ras->due = true;
}

/* Whether a read that gave @error was of a file that this GPU has no use for. */
static bool is_missing(int error)
{
	return error == -ENOENT || sensor_is_unsupported(error);
}

/* The number that follows @label at the start of a line, or -1 if no whole number does. */
static json_int_t find_count(const char *text, const char *label)
{
	const char *line, *number = NULL;
	json_int_t count;
	size_t len;
	char *end;

	while (!number && (line = text_next_word(&text, "\r\n", &len)))
		number = text_after(line, label);
	if (!number)
		return -1;
	number += strspn(number, " ");
	count = strtoll(number, &end, 10);
	return isdigit((unsigned char)*number) && strchr(",\r\n", *end) && count < INT64_MAX ? count
											     : -1;
}

/* Returns false if the file is garbled. */
static bool read_events(struct ras *ras, struct sensor_files *files, json_t *readings)
{
	char text[512];
	int r = sensor_files_read_text(files, "ras/" EVENT_FILE, text, sizeof(text));
	json_int_t fatal = find_count(text, "Fatal Error: count:");
	json_int_t created = find_count(text, "Poison Creation: count:");
	json_int_t consumed = find_count(text, "Poison Consumption: count:");
	json_int_t poison, events;

	if (r < 0) {
		sensor_files_note_failure(files, "ras/" EVENT_FILE, r);
		return true;
	}
	if (fatal >= 0)
		json_put(readings, "ras_fatal_events", json_integer(fatal));
	if (fatal < 0 || created < 0 || consumed < 0 ||
	    __builtin_add_overflow(created, consumed, &poison) ||
	    __builtin_add_overflow(fatal, poison, &events))
		return false;
	json_put(readings, "ras_poison_events", json_integer(poison));
	ras->due |= events != ras->events;
	ras->events = events;
	return true;
}

/* A block's counts are in BLOCK_err_count, or on newer GPUs in aca_BLOCK. NULL for other files. */
static json_t *name_block(const char *file)
{
	const char *aca = text_after(file, "aca_"), *suffix = strstr(file, "_err_count");

	if (aca)
		return json_text(aca);
	return suffix && !strcmp(suffix, "_err_count") ? json_textn(file, (size_t)(suffix - file))
						       : NULL;
}

/* Returns the block's entry in @blocks, which is kept in the order of the names. */
static json_t *find_or_add_block(json_t *blocks, json_t *name)
{
	json_t *block;
	size_t i;

	json_array_foreach(blocks, i, block) {
		int order = strcmp(json_get_text(block, "block"), json_string_value(name));

		if (order == 0)
			return block;
		if (order > 0)
			break;
	}
	block = json_pack("{sO}", "block", name);
	json_array_insert_new(blocks, i, block);
	return block;
}

/* Returns false if a count is missing or garbled. The others are added even then. */
static bool add_counts(const char *text, json_t *blocks, json_t *name)
{
	static const struct {
		const char *label, *key;
		bool required;
	} kinds[] = {
		{ "ue:", "uncorrectable", true },
		{ "ce:", "correctable", true },
		{ "de:", "deferred", false },
	};
	bool whole = true;

	array_foreach(kind, kinds) {
		json_int_t count = find_count(text, kind->label);
		json_t *block = count >= 0 ? find_or_add_block(blocks, name) : NULL;

		if (!block && (kind->required || strstr(text, kind->label)))
			whole = false;
		/* If a block has both kinds of file, they count the same errors. */
		if (count > json_get_int(block, kind->key, -1))
			json_put(block, kind->key, json_integer(count));
	}
	return whole;
}

static void read_block(struct ras *ras, int folder, const char *file, json_t *blocks)
{
	json_t *name = name_block(file);
	char text[256];
	int r = name ? sysfs_read(folder, file, text, sizeof(text)) : -ENOENT;

	if (!is_missing(r) && !add_counts(text, blocks, name))
		json_array_append_new(ras->unreadable, json_text(file));
	json_decref(name);
}

static void read_blocks(struct ras *ras, int pci_folder)
{
	json_t *files = sysfs_list_names(pci_folder, "ras"), *blocks = json_array(), *file;
	int folder = sysfs_open_dir(pci_folder, "ras");
	size_t i;

	if (folder < 0 && folder != -ENOENT)
		json_array_append_new(ras->unreadable, json_string("."));
	json_array_foreach(files, i, file)
		read_block(ras, folder, json_string_value(file), blocks);
	json_put(ras->counts, "ecc", field_from_list(blocks));
	sysfs_close(folder);
	json_decref(files);
}

/* Each line has a page's number, its size, and R, P or F for retired, pending or failed. */
static bool count_bad_pages(const char *text, json_t *counts)
{
	json_int_t all = 0, pending = 0, failed = 0;
	const char *line;
	size_t len;

	while ((line = text_next_word(&text, "\r\n", &len))) {
		if (!text_after(line, "0x") || line[len - 2] != ' ' ||
		    !strchr("RPF", line[len - 1]))
			return false;
		all++;
		pending += line[len - 1] == 'P';
		failed += line[len - 1] == 'F';
	}
	json_put(counts, "bad_pages", json_integer(all));
	json_put(counts, "bad_pages_pending", json_integer(pending));
	json_put(counts, "bad_pages_failed", json_integer(failed));
	return true;
}

/*
 * The limit itself is in debugfs, which only root can read, so it is worked out from the module's
 * parameter. That is the limit, or 0 for none, or negative for one that follows the size of VRAM.
 */
static json_t *find_bad_pages_limit(json_int_t vram_bytes)
{
	char text[32];
	json_int_t limit = -1;

	if (sysfs_read(AT_FDCWD, BAD_PAGES_POLICY, text, sizeof(text)) > 0)
		limit = strtoll(text, NULL, 10);
	if (limit < 0)
		limit = vram_bytes / VRAM_BYTES_PER_BAD_PAGE;
	return limit > 0 ? json_integer(limit) : NULL;
}

static void read_bad_pages(struct ras *ras, int pci_folder, json_int_t vram_bytes)
{
	struct buffer lines = { 0 };
	int r = sysfs_read_all(pci_folder, "ras/" BAD_PAGES_FILE, &lines);

	if (r == 0 && strlen(buffer_text(&lines)) == lines.len &&
	    count_bad_pages(lines.data, ras->counts))
		json_put(ras->counts, "bad_pages_limit", find_bad_pages_limit(vram_bytes));
	else if (!is_missing(r))
		json_array_append_new(ras->unreadable, json_string(BAD_PAGES_FILE));
	buffer_free(&lines);
}

static void read_counts(struct ras *ras, int pci_folder, json_int_t vram_bytes)
{
	json_decref(ras->counts);
	json_decref(ras->unreadable);
	ras->counts = json_object();
	ras->unreadable = json_array();
	read_blocks(ras, pci_folder);
	read_bad_pages(ras, pci_folder, vram_bytes);
}

bool ras_read(struct ras *ras, struct sensor_files *files, json_t *readings)
{
	bool events_readable = read_events(ras, files, readings), was_due = ras->due;
	json_t *unreadable;

	if (was_due)
		read_counts(ras, sensor_files_folder(files),
			    json_get_int(readings, "vram_total_bytes", 0));
	ras->due = false;
	json_object_update(readings, ras->counts);
	unreadable = json_copy(ras->unreadable);
	if (!events_readable)
		json_array_append_new(unreadable, json_string(EVENT_FILE));
	json_put(readings, "ras_unreadable", field_from_list(unreadable));
	return was_due;
}
