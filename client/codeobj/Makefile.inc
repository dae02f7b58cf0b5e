include client/codeobj/reader/Makefile.inc
include client/codeobj/judge/Makefile.inc
include client/codeobj/program/Makefile.inc

bin_PROGRAMS += gpuinfo-codeobj
gpuinfo_codeobj_SOURCES = \
	client/codeobj/check/advice.c client/codeobj/check/advice.h \
	client/codeobj/check/check.c \
	client/codeobj/check/fleet.c client/codeobj/check/fleet.h \
	client/codeobj/check/folder-verdict.c client/codeobj/check/folder-verdict.h \
	client/codeobj/check/gpu-verdict.c client/codeobj/check/gpu-verdict.h \
	client/codeobj/check/host.c client/codeobj/check/host.h \
	client/codeobj/check/mixed-gpus.c client/codeobj/check/mixed-gpus.h \
	client/codeobj/check/part-report.c client/codeobj/check/part-report.h \
	client/codeobj/check/part-verdict.c client/codeobj/check/part-verdict.h \
	client/codeobj/commands.c client/codeobj/commands.h \
	client/codeobj/inspect/csv.c \
	client/codeobj/inspect/inspect.c client/codeobj/inspect/inspect.h \
	client/codeobj/inspect/json.c \
	client/codeobj/inspect/text.c \
	client/codeobj/main.c
gpuinfo_codeobj_LDADD = libprogram.a $(CODEOBJ_LIBS) $(ARCHIVE_LIBS) $(CLI_LIBS)
dist_man_MANS += man/gpuinfo-codeobj.1

EXTRA_DIST += client/codeobj/.clang-format
