noinst_LIBRARIES += libexport.a
libexport_a_SOURCES = \
	client/cli/export/format.h \
	client/cli/export/names.c client/cli/export/names.h \
	client/cli/export/nfd.c \
	client/cli/export/node-names.c client/cli/export/node-names.h \
	client/cli/export/prometheus.c \
	client/cli/export/slurm-cores.c client/cli/export/slurm-cores.h \
	client/cli/export/slurm-devices.c client/cli/export/slurm-devices.h \
	client/cli/export/slurm-gres.c \
	client/cli/export/slurm-node.c

gpuinfo_cli_SOURCES += client/cli/export/export.c
EXPORT_LIBS = libexport.a libmetrics.a
