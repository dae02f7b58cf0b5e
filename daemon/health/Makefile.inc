libdaemon_a_SOURCES += \
	daemon/health/vitals.c daemon/health/vitals.h
