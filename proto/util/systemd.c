#include "proto/util/systemd.h"

#include "proto/util/clock.h"
#include "proto/util/json.h"
#include "proto/util/log.h"
#include "proto/util/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

/* Otherwise every entry would name this file as its source. */
#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

int systemd_take_socket(void)
{
	int count = sd_listen_fds(0), fd = SD_LISTEN_FDS_START;

	if (!count)
		return -ENOENT;
	if (count != 1 || sd_is_socket(fd, AF_UNSPEC, SOCK_STREAM, 1) <= 0)
		return -EPROTOTYPE;
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
	return fd;
}

uint64_t systemd_watchdog_interval_ms(void)
{
	uint64_t timeout_us;

	return sd_watchdog_enabled(0, &timeout_us) > 0 ? timeout_us / 2 / US_PER_MS + 1 : 0;
}

/* Adds "@prefix@key=@value" to @entry, which holds an array of struct iovec. */
static void add_field(struct buffer *entry, const char *prefix, const char *key,
		      const json_t *value)
{
	struct buffer field = { 0 };

	buffer_puts(&field, prefix);
	for (; *key; key++)
		buffer_putc(&field, (char)toupper((unsigned char)*key));
	buffer_putc(&field, '=');
	if (json_is_string(value))
		text_add_printable(&field, json_string_value(value));
	else
		buffer_add_json(&field, value);
	buffer_add(entry, &(struct iovec){ field.data, field.len }, sizeof(struct iovec));
}

static void add_fields(struct buffer *entry, const char *prefix, const json_t *fields)
{
	const json_t *value, *element;
	const char *key;
	size_t i;

	json_object_foreach((json_t *)fields, key, value) {
		if (!json_is_array(value))
			add_field(entry, prefix, key, value);
		json_array_foreach(value, i, element)
			add_field(entry, prefix, key, element);
	}
}

static int send_to_journal(int priority, const char *message, const json_t *fields)
{
	json_t *standard =
		json_pack("{si so}", "priority", priority, "message", json_text(message));
	struct buffer entry = { 0 };
	struct iovec *parts;
	size_t count;
	int r;

	add_fields(&entry, "", standard);
	add_fields(&entry, "GPUINFO_", fields);
	parts = (struct iovec *)entry.data;
	count = entry.len / sizeof(*parts);
	r = sd_journal_sendv(parts, (int)count);
	for (size_t i = 0; i < count; i++)
		free(parts[i].iov_base);
	buffer_free(&entry);
	json_decref(standard);
	return r;
}

void systemd_log(int priority, const json_t *fields, const char *format, ...)
{
	char message[LOG_MESSAGE_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	/* libsystemd drops an entry silently if no journal runs, so stderr must be its socket. */
	if (!log_goes_to_journal() || sd_is_socket(STDERR_FILENO, AF_UNIX, 0, -1) <= 0 ||
	    send_to_journal(priority, message, fields) < 0)
		log_at(priority, "%s", message);
}
