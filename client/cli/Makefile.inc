# What gpuinfo-cli shares with its helper, gpuinfo-codeobj.
noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = \
	client/cli/cli.c client/cli/cli.h \
	client/cli/filter.c client/cli/filter.h \
	client/cli/follow.c client/cli/follow.h \
	client/cli/groups.c client/cli/groups.h \
	client/cli/hostlist.c client/cli/hostlist.h \
	client/cli/outline.c client/cli/outline.h \
	client/cli/report.c client/cli/report.h \
	client/cli/saved.c client/cli/saved.h \
	client/cli/source.c client/cli/source.h \
	client/cli/table.c client/cli/table.h \
	client/cli/verdicts.c client/cli/verdicts.h

CLI_LIBS = libcli.a libclient.la $(PROTO_LIBS)

bin_PROGRAMS += gpuinfo-cli
gpuinfo_cli_SOURCES = \
	client/cli/commands.h \
	client/cli/main.c \
	client/cli/command/arch.c \
	client/cli/command/fields.c \
	client/cli/command/health.c \
	client/cli/command/match.c \
	client/cli/command/pick.c \
	client/cli/command/query.c \
	client/cli/command/status.c \
	client/cli/command/topology.c \
	client/cli/command/watch.c
gpuinfo_cli_LDADD = $(EXPORT_LIBS) $(CLI_LIBS)
dist_man_MANS += man/gpuinfo-cli.1

include client/cli/export/Makefile.inc
