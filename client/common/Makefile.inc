# What gpuinfo-cli shares with its helpers, gpuinfo-codeobj and gpuinfo-top.
noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = \
	client/common/cli.c client/common/cli.h \
	client/common/columns.c client/common/columns.h \
	client/common/csv.c client/common/csv.h \
	client/common/display.c client/common/display.h \
	client/common/first-line.c client/common/first-line.h \
	client/common/gathered.c client/common/gathered.h \
	client/common/host-groups.c client/common/host-groups.h \
	client/common/hostlist.c client/common/hostlist.h \
	client/common/paragraph.c client/common/paragraph.h \
	client/common/private-daemon.c client/common/private-daemon.h \
	client/common/process-columns.c client/common/process-columns.h \
	client/common/report.c client/common/report.h \
	client/common/saved.c client/common/saved.h \
	client/common/saved-stream.c client/common/saved-stream.h \
	client/common/source.c client/common/source.h \
	client/common/status-columns.c client/common/status-columns.h \
	client/common/string-set.c client/common/string-set.h \
	client/common/table.c client/common/table.h \
	client/common/value.c client/common/value.h \
	client/common/verdicts.c client/common/verdicts.h \
	client/common/whole-node.c client/common/whole-node.h

CLI_LIBS = libcli.a libclient.la $(PROTO_LIBS) $(SMARTCOLS_LIBS)
