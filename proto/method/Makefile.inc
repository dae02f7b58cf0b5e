libproto_a_SOURCES += \
	proto/method/arch.c \
	proto/method/health.c \
	proto/method/match.c \
	proto/method/method.c proto/method/method.h \
	proto/method/pick.c \
	proto/method/query.c \
	proto/method/status.c \
	proto/method/topology.c
