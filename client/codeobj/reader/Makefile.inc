noinst_LIBRARIES += libcodeobj.a
libcodeobj_a_SOURCES = \
	client/codeobj/reader/archive.c \
	client/codeobj/reader/binary.c client/codeobj/reader/binary.h \
	client/codeobj/reader/bitcode.c \
	client/codeobj/reader/bundle.c \
	client/codeobj/reader/descriptor.c \
	client/codeobj/reader/elf.c client/codeobj/reader/elf.h \
	client/codeobj/reader/embedded.c \
	client/codeobj/reader/host.c \
	client/codeobj/reader/implicit.c client/codeobj/reader/implicit.h \
	client/codeobj/reader/input.c client/codeobj/reader/input.h \
	client/codeobj/reader/kernel.c client/codeobj/reader/kernel.h \
	client/codeobj/reader/kpack.c client/codeobj/reader/kpack.h \
	client/codeobj/reader/kpack-table.c \
	client/codeobj/reader/metadata.c client/codeobj/reader/metadata.h \
	client/codeobj/reader/msgpack.c client/codeobj/reader/msgpack.h \
	client/codeobj/reader/object.c \
	client/codeobj/reader/offload.c \
	client/codeobj/reader/packed.c client/codeobj/reader/packed.h \
	client/codeobj/reader/pal.c \
	client/codeobj/reader/share.c \
	client/codeobj/reader/walk.c client/codeobj/reader/walk.h \
	client/codeobj/reader/yaml.c
libcodeobj_a_CPPFLAGS = $(AM_CPPFLAGS) $(ZSTD_CFLAGS) $(ZLIB_CFLAGS) $(YAML_CFLAGS) $(MPACK_CFLAGS)

CODEOBJ_LIBS = libcodeobj.a $(ZSTD_LIBS) $(ZLIB_LIBS) $(YAML_LIBS) $(MPACK_LIBS) -lpthread

EXTRA_DIST += tests/codeobj/fixtures tests/codeobj/make-fixtures tests/codeobj/src

check_PROGRAMS += tests/unit/test-codeobj
TESTS += tests/unit/test-codeobj
tests_unit_test_codeobj_SOURCES = tests/unit/test-codeobj.c $(UNIT_MAIN)
tests_unit_test_codeobj_CPPFLAGS = $(libcodeobj_a_CPPFLAGS) $(CHECK_CFLAGS)
tests_unit_test_codeobj_LDADD = $(CODEOBJ_LIBS) $(PROTO_LIBS) $(CHECK_LIBS)
