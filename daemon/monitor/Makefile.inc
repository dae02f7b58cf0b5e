libdaemon_a_SOURCES += \
	daemon/monitor/held-files.c daemon/monitor/held-files.h \
	daemon/monitor/sensors.c daemon/monitor/sensors.h
include daemon/monitor/jobs/Makefile.inc
