noinst_LIBRARIES += libprogram.a
libprogram_a_SOURCES = \
	client/codeobj/problem.c client/codeobj/problem.h \
	client/codeobj/program/brought-rocm.c client/codeobj/program/brought-rocm.h \
	client/codeobj/program/catalog.c client/codeobj/program/catalog.h \
	client/codeobj/program/component.c client/codeobj/program/component.h \
	client/codeobj/program/dynamic.c client/codeobj/program/dynamic.h \
	client/codeobj/program/environment.c client/codeobj/program/environment.h \
	client/codeobj/program/file-type.c client/codeobj/program/file-type.h \
	client/codeobj/program/file.c client/codeobj/program/file.h \
	client/codeobj/program/folder.c client/codeobj/program/folder.h \
	client/codeobj/program/gather.c client/codeobj/program/gather.h \
	client/codeobj/program/kernel-folder.c client/codeobj/program/kernel-folder.h \
	client/codeobj/program/ld-cache.c client/codeobj/program/ld-cache.h \
	client/codeobj/program/loader.c client/codeobj/program/loader.h \
	client/codeobj/program/members.c client/codeobj/program/members.h \
	client/codeobj/program/name.c client/codeobj/program/name.h \
	client/codeobj/program/part.c client/codeobj/program/part.h \
	client/codeobj/program/program.c client/codeobj/program/program.h \
	client/codeobj/program/progress.c client/codeobj/program/progress.h \
	client/codeobj/program/pytorch.c client/codeobj/program/pytorch.h \
	client/codeobj/program/rocm-library.c client/codeobj/program/rocm-library.h \
	client/codeobj/program/symbol-version.c client/codeobj/program/symbol-version.h \
	client/codeobj/program/system-setup.c client/codeobj/program/system-setup.h \
	client/codeobj/program/tensile.c client/codeobj/program/tensile.h \
	client/codeobj/program/tree.c client/codeobj/program/tree.h
libprogram_a_CPPFLAGS = $(AM_CPPFLAGS) $(ARCHIVE_CFLAGS)

# It calls the real libraries, so it is built like the other oracles.
tests/codeobj/call-library: tests/codeobj/call-library.c
	$(AM_V_CCLD)$(ORACLE_LINK) $(LIBS)
check-build: tests/codeobj/call-library
CLEANFILES += tests/codeobj/call-library
EXTRA_DIST += tests/codeobj/call-library.c
