libdaemon_a_SOURCES += \
	daemon/health/baseline.c daemon/health/baseline.h \
	daemon/health/card-check.h \
	daemon/health/conditions.c \
	daemon/health/damage.c \
	daemon/health/evaluate.c daemon/health/evaluate.h \
	daemon/health/events.c daemon/health/events.h \
	daemon/health/health.c daemon/health/health.h \
	daemon/health/memory.c daemon/health/memory.h \
	daemon/health/presence.c daemon/health/presence.h \
	daemon/health/signs.c \
	daemon/health/state-file.c daemon/health/state-file.h

check_PROGRAMS += tests/unit/test-evaluate tests/unit/test-times
TESTS += tests/unit/test-evaluate tests/unit/test-times
tests_unit_test_evaluate_SOURCES = tests/unit/test-evaluate.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_evaluate_LDADD = $(DAEMON_LIBS) $(CHECK_LIBS)
tests_unit_test_times_SOURCES = tests/unit/test-times.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_times_LDADD = $(PROTO_LIBS) $(CHECK_LIBS)

check_PROGRAMS += tests/unit/test-private-daemon
TESTS += tests/unit/test-private-daemon
tests_unit_test_private_daemon_SOURCES = tests/unit/test-private-daemon.c $(UNIT_MAIN)
tests_unit_test_private_daemon_LDADD = $(CLI_LIBS) $(CHECK_LIBS)

dist_man_MANS += man/gpuinfod.conf.5
