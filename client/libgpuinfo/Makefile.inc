# Our own programs link the library's objects directly, which spares each start a shared library.
noinst_LTLIBRARIES = libclient.la
libclient_la_SOURCES = \
	client/libgpuinfo/caller.c client/libgpuinfo/caller.h \
	client/libgpuinfo/calls.c \
	client/libgpuinfo/client.c client/libgpuinfo/client.h \
	client/libgpuinfo/gpu.c \
	client/libgpuinfo/health.c \
	client/libgpuinfo/isa.c \
	client/libgpuinfo/jobs.c \
	client/libgpuinfo/link.c \
	client/libgpuinfo/message.c client/libgpuinfo/message.h \
	client/libgpuinfo/reply.c \
	client/libgpuinfo/stream.c client/libgpuinfo/stream.h \
	client/libgpuinfo/value.c client/libgpuinfo/value.h

LIBGPUINFO_SYMBOLS = $(srcdir)/client/libgpuinfo/libgpuinfo.sym

lib_LTLIBRARIES = libgpuinfo.la
libgpuinfo_la_SOURCES =
libgpuinfo_la_LIBADD = libclient.la $(JANSSON_LIBS)
libgpuinfo_la_LDFLAGS = -version-info 1:0:1 -Wl,--version-script=$(LIBGPUINFO_SYMBOLS)
EXTRA_libgpuinfo_la_DEPENDENCIES = $(LIBGPUINFO_SYMBOLS)

include_HEADERS = client/libgpuinfo/gpuinfo.h
pkgconfig_DATA = libgpuinfo.pc
EXTRA_DIST += client/libgpuinfo/libgpuinfo.sym
dist_man_MANS += man/libgpuinfo.3
EXTRA_DIST += tests/system/library-loop.c tests/system/library-typed.c tests/system/library-user.c
