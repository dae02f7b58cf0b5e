/* The end of a private daemon when its command exits. */
#include "unit.h"

#include "client/common/cli.h"
#include "client/common/private-daemon.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_NOTHING_LEFT 42

/* Any program will do for a daemon that is never asked. */
int cli_name_beside(const char *name UNUSED, char path[PATH_MAX])
{
	stpcpy(path, "/bin/true");
	return 0;
}

/* This is what top's thread does if the user quits between its first two calls. */
static void connect_during_exit(void)
{
	struct gpuinfo_client *client;
	struct error err;
	int r = private_daemon_connect("health", NULL, &client, &err);

	_exit(r < 0 && waitpid(-1, NULL, WNOHANG) < 0 ? EXIT_NOTHING_LEFT : EXIT_FAILURE);
}

START_TEST(none_is_started_after_the_last_was_ended_at_exit)
{
	struct gpuinfo_client *client;
	struct error err;

	/* Handlers run in reverse order, so this one runs after the module's own. */
	ck_assert_int_eq(atexit(connect_during_exit), 0);
	ck_assert_int_eq(private_daemon_connect("processes", NULL, &client, &err), 0);
	exit(EXIT_SUCCESS);
}
END_TEST

Suite *test_suite(void)
{
	Suite *suite = suite_create("private daemon");
	TCase *tests = tcase_create("all");

	tcase_set_timeout(tests, 60);
	tcase_add_exit_test(tests, none_is_started_after_the_last_was_ended_at_exit,
			    EXIT_NOTHING_LEFT);
	suite_add_tcase(suite, tests);
	return suite;
}
