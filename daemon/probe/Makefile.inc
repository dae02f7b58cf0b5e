libdaemon_a_SOURCES += \
	daemon/probe/agents.c daemon/probe/agents.h \
	daemon/probe/attribute.c daemon/probe/attribute.h \
	daemon/probe/hsa.c daemon/probe/hsa.h \
	daemon/probe/join.c daemon/probe/join.h \
	daemon/probe/probe.c daemon/probe/probe.h \
	daemon/probe/prober.c daemon/probe/prober.h \
	daemon/probe/rodata.c daemon/probe/rodata.h \
	daemon/probe/runtime-files.c daemon/probe/runtime-files.h \
	daemon/probe/system.c daemon/probe/system.h
