noinst_LIBRARIES += libproto.a
libproto_a_SOURCES =
include proto/util/Makefile.inc
include proto/wire/Makefile.inc
include proto/model/Makefile.inc
include proto/rocm/Makefile.inc
include proto/method/Makefile.inc

PROTO_LIBS = libproto.a $(JANSSON_LIBS)

dist_pkgdata_DATA = proto/wire/gpuinfo.schema.json
dist_man_MANS += man/gpuinfo-fields.7 man/gpuinfo-protocol.7
EXTRA_DIST += proto/wire/sync-fields.py

sync-fields: gpuinfo-cli
	$(srcdir)/proto/wire/sync-fields.py ./gpuinfo-cli $(srcdir)/proto/wire/gpuinfo.schema.json \
		$(srcdir)/man/gpuinfo-fields.7
.PHONY: sync-fields
