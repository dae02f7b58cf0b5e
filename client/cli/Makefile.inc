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
