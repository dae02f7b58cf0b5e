noinst_LIBRARIES += libdaemon.a
libdaemon_a_SOURCES = \
	daemon/config.c daemon/config.h \
	daemon/monitor/observation.h \
	daemon/monitor/sampler.c daemon/monitor/sampler.h \
	daemon/store/event-log.c daemon/store/event-log.h \
	daemon/sysfs.c daemon/sysfs.h \
	daemon/worker.c daemon/worker.h
include daemon/probe/Makefile.inc
include daemon/inventory/Makefile.inc
include daemon/monitor/Makefile.inc
include daemon/health/Makefile.inc
include daemon/store/Makefile.inc
include daemon/server/Makefile.inc
include daemon/service/Makefile.inc

DAEMON_LIBS = libdaemon.a $(PROTO_LIBS) $(UV_LIBS) $(SYSTEMD_LIBS) $(SQLITE_LIBS) $(INIH_LIBS) -lpthread

bin_PROGRAMS += gpuinfod
gpuinfod_SOURCES = daemon/main.c
gpuinfod_LDADD = $(DAEMON_LIBS)

dist_man_MANS += man/gpuinfod.8
