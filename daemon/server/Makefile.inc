libdaemon_a_SOURCES += \
	daemon/server/budget.h \
	daemon/server/conn.c \
	daemon/server/input.c  daemon/server/internal.h \
	daemon/server/listener.c daemon/server/listener.h \
	daemon/server/output.c \
	daemon/server/quota.c \
	daemon/server/request.h \
	daemon/server/server.c daemon/server/server.h \
	daemon/server/turns.c
