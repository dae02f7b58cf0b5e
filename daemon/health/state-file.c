#include "daemon/health/state-file.h"

#include "daemon/health/memory.h"
#include "proto/model/pci-address.h"
#include "proto/util/alloc.h"
#include "proto/util/file.h"
#include "proto/util/json.h"
#include "proto/util/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* The memory of GPUS_MAX cards, each with every problem, is less. */
#define FILE_BYTES_MAX (16 << 20)
#define BOOT_ID_LENGTH 36

static int parse_json(const char *text, size_t len, json_t **memory, struct error *err)
{
	json_error_t parsed;
	json_t *json = json_loadb(text, len, 0, &parsed);
	json_int_t version = json_get_int(json, "version", 0);

	if (!json)
		return error_set(err, -EBADMSG, "it is cut short or garbled at byte %d",
				 parsed.position);
	if (version != MEMORY_VERSION || !json_get_text(json, "boot_id")) {
		json_decref(json);
		return error_set(err, -EBADMSG, "it is not of version %d", MEMORY_VERSION);
	}
	*memory = json;
	return 0;
}

static int take_line(json_t *memory, const char *line)
{
	const char *boot_id = text_after(line, "boot ");
	char address[PCI_ADDRESS_MAX];

	if (boot_id && strlen(boot_id) == BOOT_ID_LENGTH)
		json_put(memory, "boot_id", json_text(boot_id));
	else if (pci_address_parse(line, address))
		json_put(memory_card(memory, address), "expected", json_true());
	else if (*line)
		return -EBADMSG;
	return 0;
}

/* Release 0.1 wrote "boot ID" and then the address of each card that it had seen, a line each. */
static int parse_lines(const char *text, const char *boot_id, json_t **memory, struct error *err)
{
	char *lines = xstrdup(text), *rest = lines, *line;
	json_t *json = memory_new(boot_id);
	int number = 0, r = 0;

	while (r == 0 && (line = strsep(&rest, "\n"))) {
		number++;
		r = take_line(json, text_trim(line));
	}
	free(lines);
	if (r < 0) {
		json_decref(json);
		return error_set(err, r, "line %d is cut short or garbled", number);
	}
	*memory = json;
	return 0;
}

int state_file_parse(const char *text, size_t len, const char *boot_id, json_t **memory,
		     struct error *err)
{
	json_t *json;
	int r;

	if (strlen(text) != len)
		return error_set(err, -EBADMSG, "it has NUL bytes");
	if (!text[strspn(text, TEXT_SPACE)])
		return error_set(err, -EBADMSG, "it is empty");
	r = *text == '{' ? parse_json(text, len, &json, err)
			 : parse_lines(text, boot_id, &json, err);
	if (r < 0)
		return r;
	*memory = json_is(json, "boot_id", boot_id) ? json_incref(json) : NULL;
	json_decref(json);
	return 0;
}

static int read_file(const char *path, struct buffer *text)
{
	FILE *file = fopen(path, "re");
	int r;

	if (!file)
		return -errno;
	while (!feof(file) && !ferror(file) && text->len <= FILE_BYTES_MAX)
		text->len += fread(buffer_reserve(text, BUFSIZ), 1, BUFSIZ, file);
	r = ferror(file) ? -errno : feof(file) ? 0 : -EFBIG;
	fclose(file);
	return r;
}

static void set_aside(const char *path, struct error *err)
{
	struct buffer aside = { 0 };

	buffer_printf(&aside, "%s.damaged", path);
	if (rename(path, buffer_text(&aside)) == 0)
		error_format(err, "%s (it is kept as %s)", err->message, buffer_text(&aside));
	buffer_free(&aside);
}

int state_file_load(const char *path, const char *boot_id, json_t **memory, struct error *err)
{
	struct buffer text = { 0 };
	int r = read_file(path, &text);

	*memory = NULL;
	if (r == 0)
		r = state_file_parse(buffer_text(&text), text.len, boot_id, memory, err);
	else
		error_format(err, "%s", strerror(-r));
	buffer_free(&text);
	if (r == 0 || r == -ENOENT)
		return 0;
	error_format(err, "cannot use %s: %s", path, err->message);
	set_aside(path, err);
	return r;
}

int state_file_save(const char *path, const json_t *memory)
{
	struct buffer text = { 0 };
	int r;

	buffer_add_json(&text, memory);
	buffer_putc(&text, '\n');
	r = file_replace(path, text.data, text.len);
	buffer_free(&text);
	return r;
}
