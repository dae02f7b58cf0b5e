UNIT_TESTS = tests/unit/test-target tests/unit/test-where tests/unit/test-pick \
	tests/unit/test-text tests/unit/test-cli
UNIT_LIBS = $(CLI_LIBS) $(CHECK_LIBS)

check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)

tests_unit_test_target_SOURCES = tests/unit/test-target.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_target_LDADD = $(UNIT_LIBS)
tests_unit_test_where_SOURCES = tests/unit/test-where.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_where_LDADD = $(UNIT_LIBS)
tests_unit_test_pick_SOURCES = tests/unit/test-pick.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_pick_LDADD = $(UNIT_LIBS)
tests_unit_test_text_SOURCES = tests/unit/test-text.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_text_LDADD = $(UNIT_LIBS)
tests_unit_test_cli_SOURCES = tests/unit/test-cli.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_cli_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/unit/test-methods
tests_unit_test_methods_SOURCES = tests/unit/test-methods.c tests/fuzz/node.h $(UNIT_MAIN)
tests_unit_test_methods_LDADD = $(UNIT_LIBS)

UNIT_TESTS += tests/unit/test-systemd
tests_unit_test_systemd_SOURCES = tests/unit/test-systemd.c $(UNIT_MAIN)
tests_unit_test_systemd_LDADD = $(UNIT_LIBS) $(SYSTEMD_LIBS)
