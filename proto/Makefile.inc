noinst_LIBRARIES += libproto.a
libproto_a_SOURCES = \
	proto/base/alloc.c proto/base/alloc.h \
	proto/base/buffer.c proto/base/buffer.h \
	proto/base/error.c proto/base/error.h \
	proto/base/json.c proto/base/json.h \
	proto/base/log.c proto/base/log.h \
	proto/base/macros.h \
	proto/base/options.c proto/base/options.h \
	proto/base/text.c proto/base/text.h \
	proto/processor.c proto/processor.h \
	proto/target.c proto/target.h

PROTO_LIBS = libproto.a $(JANSSON_LIBS)
