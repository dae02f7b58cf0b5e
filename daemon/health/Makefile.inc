libdaemon_a_SOURCES += \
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
