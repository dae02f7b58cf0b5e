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
	client/codeobj/reader/metadata.c client/codeobj/reader/metadata.h \
	client/codeobj/reader/msgpack.c client/codeobj/reader/msgpack.h \
	client/codeobj/reader/object.c \
	client/codeobj/reader/offload.c \
	client/codeobj/reader/packed.c client/codeobj/reader/packed.h \
	client/codeobj/reader/pal.c \
	client/codeobj/reader/walk.h \
	client/codeobj/reader/yaml.c
libcodeobj_a_CPPFLAGS = $(AM_CPPFLAGS) $(ZSTD_CFLAGS) $(ZLIB_CFLAGS) $(YAML_CFLAGS) $(MPACK_CFLAGS)

CODEOBJ_LIBS = libcodeobj.a $(ZSTD_LIBS) $(ZLIB_LIBS) $(YAML_LIBS) $(MPACK_LIBS)

bin_PROGRAMS += gpuinfo-codeobj
gpuinfo_codeobj_SOURCES = \
	client/codeobj/check/check.c \
	client/codeobj/check/fleet.c client/codeobj/check/fleet.h \
	client/codeobj/check/host.c \
	client/codeobj/check/judge.c client/codeobj/check/judge.h \
	client/codeobj/check/launch.c \
	client/codeobj/check/load.c client/codeobj/check/load.h \
	client/codeobj/check/subject.c client/codeobj/check/subject.h \
	client/codeobj/commands.c client/codeobj/commands.h \
	client/codeobj/inspect/csv.c \
	client/codeobj/inspect/inspect.c client/codeobj/inspect/inspect.h \
	client/codeobj/inspect/json.c \
	client/codeobj/inspect/text.c \
	client/codeobj/main.c
gpuinfo_codeobj_LDADD = $(CODEOBJ_LIBS) $(CLI_LIBS)
dist_man_MANS += man/gpuinfo-codeobj.1

EXTRA_DIST += client/codeobj/.clang-format \
	tests/codeobj/fixtures tests/codeobj/make-fixtures tests/codeobj/src

check_PROGRAMS += tests/unit/test-codeobj
TESTS += tests/unit/test-codeobj
tests_unit_test_codeobj_SOURCES = tests/unit/test-codeobj.c $(UNIT_MAIN)
tests_unit_test_codeobj_CPPFLAGS = $(libcodeobj_a_CPPFLAGS) $(CHECK_CFLAGS)
tests_unit_test_codeobj_LDADD = $(CODEOBJ_LIBS) $(PROTO_LIBS) $(CHECK_LIBS)

# Built like the simulator, without CFLAGS: a sanitizer would report on the runtime.
tests/codeobj/will-load: tests/codeobj/will-load.c
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(CC) $(CPPFLAGS) $(AM_CFLAGS) \
		$(filter -L% -Wl%,$(LDFLAGS)) -o $@ $< -lhsa-runtime64
check-system: tests/codeobj/will-load
CLEANFILES += tests/codeobj/will-load
EXTRA_DIST += tests/codeobj/will-load.c
