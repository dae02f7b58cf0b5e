#include "proto/util/log.h"

#include "proto/util/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* JOURNAL_STREAM is inherited by programs whose stderr goes elsewhere, so compare it. */
bool log_goes_to_journal(void)
{
	const char *journal = getenv("JOURNAL_STREAM");
	char ours[48];
	struct stat st;

	if (!journal || fstat(STDERR_FILENO, &st) < 0)
		return false;
	snprintf(ours, sizeof(ours), "%ju:%ju", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
	return !strcmp(ours, journal);
}

static void log_line(int priority, int code, const char *format, va_list args)
{
	struct buffer line = { 0 };
	char message[LOG_MESSAGE_MAX];

	vsnprintf(message, sizeof(message), format, args);
	if (log_goes_to_journal())
		buffer_printf(&line, "<%d>", priority);
	else
		buffer_printf(&line, "%s: ", program_invocation_short_name);
	text_add_printable(&line, message);
	if (code)
		buffer_printf(&line, ": %s", strerror(-code));
	buffer_putc(&line, '\n');
	fwrite(line.data, 1, line.len, stderr);
	buffer_free(&line);
}

void log_at(int priority, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(priority, 0, format, args);
	va_end(args);
}

int log_errno(int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(LOG_ERR, code, format, args);
	va_end(args);
	return code;
}
