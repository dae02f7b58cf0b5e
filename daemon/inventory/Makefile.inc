libdaemon_a_SOURCES += \
	daemon/inventory/access.c daemon/inventory/access.h \
	daemon/inventory/diagnose.c daemon/inventory/diagnose.h \
	daemon/inventory/kfd.c daemon/inventory/kfd.h \
	daemon/inventory/links.c daemon/inventory/links.h \
	daemon/inventory/merge.c daemon/inventory/merge.h \
	daemon/inventory/node.c daemon/inventory/node.h \
	daemon/inventory/pci.c daemon/inventory/pci.h \
	daemon/inventory/card-facts.c daemon/inventory/card-facts.h \
	daemon/inventory/nics.c daemon/inventory/nics.h \
	daemon/inventory/pci-files.c daemon/inventory/pci-files.h \
	daemon/inventory/probe-plan.c daemon/inventory/probe-plan.h \
	daemon/inventory/scan.c daemon/inventory/scan.h \
	daemon/inventory/scanner.c daemon/inventory/scanner.h \
	daemon/inventory/survey.h
