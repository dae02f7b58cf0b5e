libdaemon_a_SOURCES += \
	daemon/inventory/access.c daemon/inventory/access.h \
	daemon/inventory/diagnose.c daemon/inventory/diagnose.h \
	daemon/inventory/kfd.c daemon/inventory/kfd.h \
	daemon/inventory/links.c daemon/inventory/links.h \
	daemon/inventory/merge.c daemon/inventory/merge.h \
	daemon/inventory/node.c daemon/inventory/node.h \
	daemon/inventory/pci.c daemon/inventory/pci.h \
	daemon/inventory/card-facts.c daemon/inventory/card-facts.h \
	daemon/inventory/nics.c daemon/inventory/nics.h \
	daemon/inventory/pci-files.c daemon/inventory/pci-files.h \
	daemon/inventory/probe-plan.c daemon/inventory/probe-plan.h \
	daemon/inventory/scan.c daemon/inventory/scan.h \
	daemon/inventory/scanner.c daemon/inventory/scanner.h \
	daemon/inventory/survey.h

check_PROGRAMS += tests/unit/test-probe-plan
TESTS += tests/unit/test-probe-plan
tests_unit_test_probe_plan_SOURCES = tests/unit/test-probe-plan.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_probe_plan_LDADD = $(DAEMON_LIBS) $(CHECK_LIBS)
