noinst_LIBRARIES += libexport.a
libexport_a_SOURCES = \
	client/cli/export/cdi.c \
	client/cli/export/format.h \
	client/cli/export/htcondor.c \
	client/cli/export/names.c client/cli/export/names.h \
	client/cli/export/nfd.c \
	client/cli/export/node-names.c client/cli/export/node-names.h \
	client/cli/export/output.c client/cli/export/output.h \
	client/cli/export/prometheus.c \
	client/cli/export/slurm-cores.c client/cli/export/slurm-cores.h \
	client/cli/export/slurm-devices.c client/cli/export/slurm-devices.h \
	client/cli/export/slurm-gres.c \
	client/cli/export/slurm-node.c

gpuinfo_cli_SOURCES += client/cli/export/export.c client/cli/export/export.h
EXPORT_LIBS = libexport.a libmetrics.a

dist_bin_SCRIPTS = contrib/slurm/gpuinfo-slurm-health
kubernetesdir = $(pkgdatadir)/kubernetes
dist_kubernetes_DATA = contrib/kubernetes/gpuinfo-nfd.service
dist_man_MANS += man/gpuinfo-export.1
EXTRA_DIST += docs/clusters.md docs/containers.md docs/kubernetes.md docs/slurm.md

check_PROGRAMS += tests/unit/test-export
TESTS += tests/unit/test-export
tests_unit_test_export_SOURCES = tests/unit/test-export.c $(UNIT_MAIN)
tests_unit_test_export_CPPFLAGS = $(AM_CPPFLAGS) $(CHECK_CFLAGS)
tests_unit_test_export_LDADD = $(EXPORT_LIBS) $(CLI_LIBS) $(CHECK_LIBS)
