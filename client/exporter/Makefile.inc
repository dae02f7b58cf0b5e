bin_PROGRAMS += gpuinfo-exporter
gpuinfo_exporter_SOURCES = \
	client/exporter/http.c client/exporter/http.h \
	client/exporter/listen.c client/exporter/listen.h \
	client/exporter/main.c \
	client/exporter/scrape.c client/exporter/scrape.h
gpuinfo_exporter_CPPFLAGS = $(AM_CPPFLAGS) $(MHD_CFLAGS) $(SYSTEMD_CFLAGS)
gpuinfo_exporter_LDADD = libmetrics.a libclient.la $(PROTO_LIBS) $(MHD_LIBS) $(SYSTEMD_LIBS)
dist_man_MANS += man/gpuinfo-exporter.8
