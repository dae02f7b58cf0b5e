libdaemon_a_SOURCES += \
	daemon/monitor/counter.h \
	daemon/monitor/firmware-readings.c daemon/monitor/firmware-readings.h \
	daemon/monitor/gpu-metrics.c daemon/monitor/gpu-metrics.h \
	daemon/monitor/held-files.c daemon/monitor/held-files.h \
	daemon/monitor/pcie.c daemon/monitor/pcie.h \
	daemon/monitor/ras.c daemon/monitor/ras.h \
	daemon/monitor/runtime-pm.c daemon/monitor/runtime-pm.h \
	daemon/monitor/sensor-files.c daemon/monitor/sensor-files.h \
	daemon/monitor/sensor-table.c daemon/monitor/sensor-table.h \
	daemon/monitor/throttle.c daemon/monitor/throttle.h \
	daemon/monitor/sensors.c daemon/monitor/sensors.h
include daemon/monitor/jobs/Makefile.inc

check_PROGRAMS += tests/unit/test-sensors
TESTS += tests/unit/test-sensors
tests_unit_test_sensors_SOURCES = tests/unit/test-sensors.c tests/unit/random.h $(UNIT_MAIN)
tests_unit_test_sensors_LDADD = $(DAEMON_LIBS) $(CHECK_LIBS)
