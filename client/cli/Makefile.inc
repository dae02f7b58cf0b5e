# What gpuinfo-cli shares with its helper, gpuinfo-codeobj.
noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = \
	client/cli/cli.c client/cli/cli.h \
	client/cli/table.c client/cli/table.h

CLI_LIBS = libcli.a $(PROTO_LIBS)
