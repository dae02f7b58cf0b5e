libdaemon_a_SOURCES += \
	daemon/monitor/jobs/accounting.c daemon/monitor/jobs/accounting.h \
	daemon/monitor/jobs/holding.c daemon/monitor/jobs/holding.h \
	daemon/monitor/jobs/interval.c daemon/monitor/jobs/interval.h \
	daemon/monitor/jobs/job-id.c daemon/monitor/jobs/job-id.h \
	daemon/monitor/jobs/owner.c daemon/monitor/jobs/owner.h \
	daemon/monitor/jobs/privacy.c daemon/monitor/jobs/privacy.h \
	daemon/monitor/jobs/process-table.c daemon/monitor/jobs/process-table.h \
	daemon/monitor/jobs/procfs.c daemon/monitor/jobs/procfs.h \
	daemon/monitor/jobs/proc-thread.c daemon/monitor/jobs/proc-thread.h \
	daemon/monitor/jobs/tracker.c daemon/monitor/jobs/tracker.h \
	daemon/monitor/jobs/usage.c daemon/monitor/jobs/usage.h

check_PROGRAMS += tests/unit/test-job-id tests/unit/test-accounting
TESTS += tests/unit/test-job-id tests/unit/test-accounting
tests_unit_test_job_id_SOURCES = tests/unit/test-job-id.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_job_id_LDADD = $(DAEMON_LIBS) $(CHECK_LIBS)
tests_unit_test_accounting_SOURCES = tests/unit/test-accounting.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_accounting_LDADD = $(DAEMON_LIBS) $(CHECK_LIBS)

EXTRA_DIST += tests/sim/bin/hold-gpus
