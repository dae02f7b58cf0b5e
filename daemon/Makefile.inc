noinst_LIBRARIES += libdaemon.a
libdaemon_a_SOURCES = \
	daemon/journal.c daemon/journal.h \
	daemon/service.c daemon/service.h \
	daemon/sysfs.c daemon/sysfs.h \
	daemon/worker.c daemon/worker.h \
	daemon/discover/diagnose.c daemon/discover/diagnose.h \
	daemon/discover/kfd.c daemon/discover/kfd.h \
	daemon/discover/links.c daemon/discover/links.h \
	daemon/discover/merge.c daemon/discover/merge.h \
	daemon/discover/pci.c daemon/discover/pci.h \
	daemon/discover/pci-files.c daemon/discover/pci-files.h \
	daemon/discover/scan.c daemon/discover/scan.h \
	daemon/probe/agents.c daemon/probe/agents.h \
	daemon/probe/attribute.c daemon/probe/attribute.h \
	daemon/probe/hsa.c daemon/probe/hsa.h \
	daemon/probe/join.c daemon/probe/join.h \
	daemon/probe/probe.c daemon/probe/probe.h \
	daemon/probe/system.c daemon/probe/system.h \
	daemon/server/budget.h \
	daemon/server/conn.c \
	daemon/server/input.c \
	daemon/server/listener.c daemon/server/listener.h \
	daemon/server/output.c \
	daemon/server/quota.c \
	daemon/server/server.c daemon/server/server.h \
	daemon/server/turns.c \
	daemon/state/held-files.c daemon/state/held-files.h \
	daemon/state/monitor.c daemon/state/monitor.h \
	daemon/state/node.c daemon/state/node.h \
	daemon/state/prober.c daemon/state/prober.h \
	daemon/state/scanner.c daemon/state/scanner.h \
	daemon/state/seen.c daemon/state/seen.h \
	daemon/state/sensors.c daemon/state/sensors.h \
	daemon/state/vitals.c daemon/state/vitals.h

DAEMON_LIBS = libdaemon.a $(PROTO_LIBS) $(UV_LIBS) -lpthread

bin_PROGRAMS += gpuinfod
gpuinfod_SOURCES = daemon/main.c
gpuinfod_LDADD = $(DAEMON_LIBS)

dist_man_MANS += man/gpuinfod.8
