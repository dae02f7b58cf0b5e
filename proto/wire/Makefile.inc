libproto_a_SOURCES += \
	proto/wire/params.c proto/wire/params.h \
	proto/wire/protocol.h \
	proto/wire/rpc.c proto/wire/rpc.h
