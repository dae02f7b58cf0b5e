# What gpuinfo-exporter shares with gpuinfo-cli. Link it before libclient.la and $(PROTO_LIBS).
noinst_LIBRARIES += libmetrics.a
libmetrics_a_SOURCES = \
	client/common/metrics/families.c client/common/metrics/families.h \
	client/common/metrics/family.c client/common/metrics/family.h \
	client/common/metrics/metrics.c client/common/metrics/metrics.h
