/* What systemd_log() hands to libsystemd. This file's sd_journal_sendv() replaces the real one. */
#include "proto/util/buffer.h"
#include "proto/util/log.h"
#include "proto/util/systemd.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

static struct buffer entry;

int sd_journal_sendv(const struct iovec *iov, int n)
{
	for (int i = 0; i < n; i++) {
		buffer_add(&entry, iov[i].iov_base, iov[i].iov_len);
		buffer_putc(&entry, '\n');
	}
	return 0;
}

/* Logs an event, and returns what reached stderr, which is a socket as it is under systemd. */
static const char *log_event(bool is_journal)
{
	json_t *fields = json_pack("{ss s[ii] s[]}", "code", "too\nhot", "gpus", 0, 3, "none");
	int saved = dup(STDERR_FILENO), fds[2];
	static char text[256];
	struct stat st;

	ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
	fstat(fds[is_journal ? 0 : 1], &st);
	snprintf(text, sizeof(text), "%ju:%ju", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
	setenv("JOURNAL_STREAM", text, 1);
	buffer_free(&entry);

	dup2(fds[0], STDERR_FILENO);
	systemd_log(LOG_WARNING, fields, "%s is hot", "\x1b[2J");
	dup2(saved, STDERR_FILENO);

	memset(text, 0, sizeof(text));
	recv(fds[1], text, sizeof(text) - 1, MSG_DONTWAIT);
	json_decref(fields);
	return text;
}

START_TEST(journal_gets_one_entry_with_fields)
{
	ck_assert_str_eq(log_event(true), "");
	ck_assert_str_eq(buffer_text(&entry), "PRIORITY=4\n"
					      "MESSAGE=\\x1b[2J is hot\n"
					      "GPUINFO_CODE=too\\x0ahot\n"
					      "GPUINFO_GPUS=0\n"
					      "GPUINFO_GPUS=3\n");
}
END_TEST

START_TEST(any_other_stderr_gets_a_line)
{
	ck_assert_pstr_eq(strchr(log_event(false), ':'), ": \\x1b[2J is hot\n");
	ck_assert_uint_eq(entry.len, 0);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("systemd");
	TCase *all = tcase_create("all");

	tcase_set_timeout(all, 60);
	tcase_add_test(all, journal_gets_one_entry_with_fields);
	tcase_add_test(all, any_other_stderr_gets_a_line);
	suite_add_tcase(suite, all);
	return suite;
}
