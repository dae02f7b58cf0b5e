libproto_a_SOURCES += \
	proto/util/alloc.c proto/util/alloc.h \
	proto/util/buffer.c proto/util/buffer.h \
	proto/util/clock.h \
	proto/util/error.c proto/util/error.h \
	proto/util/file.c proto/util/file.h \
	proto/util/hash.h \
	proto/util/json.c proto/util/json.h \
	proto/util/json-tree.c proto/util/json-tree.h \
	proto/util/log.c proto/util/log.h \
	proto/util/macros.h \
	proto/util/options.c proto/util/options.h \
	proto/util/range.c proto/util/range.h \
	proto/util/standard-fds.c proto/util/standard-fds.h \
	proto/util/systemd.c proto/util/systemd.h \
	proto/util/text.c proto/util/text.h \
	proto/util/times.c proto/util/times.h
