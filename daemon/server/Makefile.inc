libdaemon_a_SOURCES += \
	daemon/server/acceptor.c daemon/server/acceptor.h \
	daemon/server/budget.h \
	daemon/server/conn.c daemon/server/conn.h \
	daemon/server/input.c daemon/server/input.h \
	daemon/server/listener.c daemon/server/listener.h \
	daemon/server/output.c daemon/server/output.h \
	daemon/server/quota.c daemon/server/quota.h \
	daemon/server/request.h \
	daemon/server/scheduler.c daemon/server/scheduler.h \
	daemon/server/server.c daemon/server/server.h

check_PROGRAMS += tests/unit/test-conn
TESTS += tests/unit/test-conn
tests_unit_test_conn_SOURCES = tests/unit/test-conn.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_conn_LDADD = $(DAEMON_LIBS) $(CHECK_LIBS)
