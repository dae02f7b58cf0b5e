bin_PROGRAMS += gpuinfo-cli
gpuinfo_cli_SOURCES = \
	client/cli/commands.h \
	client/cli/filter.c client/cli/filter.h \
	client/cli/follower.c client/cli/follower.h \
	client/cli/gpu-list.c client/cli/gpu-list.h \
	client/cli/main.c \
	client/cli/nagios.c client/cli/nagios.h \
	client/cli/outline.c client/cli/outline.h \
	client/cli/when.c client/cli/when.h \
	client/cli/command/arch.c \
	client/cli/command/clear.c \
	client/cli/command/diff.c \
	client/cli/command/events.c \
	client/cli/command/export.c \
	client/cli/command/fields.c \
	client/cli/command/health.c \
	client/cli/command/jobs.c \
	client/cli/command/match.c \
	client/cli/command/pick.c \
	client/cli/command/ps.c \
	client/cli/command/query.c \
	client/cli/command/status.c \
	client/cli/command/topology.c \
	client/cli/command/watch.c
gpuinfo_cli_LDADD = $(EXPORT_LIBS) $(CLI_LIBS)
dist_man_MANS += man/gpuinfo-cli.1

include client/cli/doctor/Makefile.inc
include client/cli/export/Makefile.inc
