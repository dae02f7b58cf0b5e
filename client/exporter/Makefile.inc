# What gpuinfo-exporter shares with gpuinfo-cli. Link it before libclient.la and $(PROTO_LIBS).
noinst_LIBRARIES += libmetrics.a
libmetrics_a_SOURCES = \
	client/exporter/families.c \
	client/exporter/family.c client/exporter/family.h \
	client/exporter/metrics.c client/exporter/metrics.h
