include client/codeobj/reader/Makefile.inc
include client/codeobj/judge/Makefile.inc

bin_PROGRAMS += gpuinfo-codeobj
gpuinfo_codeobj_SOURCES = \
	client/codeobj/check/check.c \
	client/codeobj/check/fleet.c client/codeobj/check/fleet.h \
	client/codeobj/check/host.c client/codeobj/check/host.h \
	client/codeobj/commands.c client/codeobj/commands.h \
	client/codeobj/inspect/csv.c \
	client/codeobj/inspect/inspect.c client/codeobj/inspect/inspect.h \
	client/codeobj/inspect/json.c \
	client/codeobj/inspect/text.c \
	client/codeobj/main.c
gpuinfo_codeobj_LDADD = $(CODEOBJ_LIBS) $(CLI_LIBS)
dist_man_MANS += man/gpuinfo-codeobj.1

EXTRA_DIST += client/codeobj/.clang-format
