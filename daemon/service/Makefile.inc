libdaemon_a_SOURCES += \
	daemon/service/call-clear.c \
	daemon/service/call-events.c \
	daemon/service/call-jobs.c \
	daemon/service/call-params.c daemon/service/call-params.h \
	daemon/service/call-processes.c \
	daemon/service/calls.c daemon/service/calls.h \
	daemon/service/publisher.c daemon/service/publisher.h \
	daemon/service/recorder.c daemon/service/recorder.h \
	daemon/service/service.c daemon/service/service.h
