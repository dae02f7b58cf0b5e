noinst_LIBRARIES += libproto.a
libproto_a_SOURCES = \
	proto/field.c proto/field.h \
	proto/fields.c \
	proto/inventory.c proto/inventory.h \
	proto/inventory-text.c proto/inventory-text.h \
	proto/job.c proto/job.h \
	proto/mask.c proto/mask.h \
	proto/match.c proto/match.h \
	proto/match-explain.c \
	proto/method.c proto/method.h \
	proto/params.c proto/params.h \
	proto/pick.c proto/pick.h \
	proto/problem.c proto/problem.h \
	proto/processor.c proto/processor.h \
	proto/protocol.h \
	proto/rpc.c proto/rpc.h \
	proto/rpc-memo.c proto/rpc-memo.h \
	proto/runtime.c proto/runtime.h \
	proto/selection.c proto/selection.h \
	proto/target.c proto/target.h \
	proto/target-list.c proto/target-list.h \
	proto/view.c proto/view.h \
	proto/where.c proto/where.h \
	proto/base/alloc.c proto/base/alloc.h \
	proto/base/buffer.c proto/base/buffer.h \
	proto/base/clock.h \
	proto/base/error.c proto/base/error.h \
	proto/base/file.c proto/base/file.h \
	proto/base/hash.h \
	proto/base/json.c proto/base/json.h \
	proto/base/log.c proto/base/log.h \
	proto/base/macros.h \
	proto/base/options.c proto/base/options.h \
	proto/base/systemd.c proto/base/systemd.h \
	proto/base/text.c proto/base/text.h \
	proto/method/arch.c \
	proto/method/health.c \
	proto/method/match.c \
	proto/method/pick.c \
	proto/method/query.c \
	proto/method/status.c \
	proto/method/topology.c

PROTO_LIBS = libproto.a $(JANSSON_LIBS)

dist_pkgdata_DATA = proto/gpuinfo.schema.json
dist_man_MANS += man/gpuinfo-protocol.7
EXTRA_DIST += proto/sync-fields.py

sync-fields: gpuinfo-cli
	$(srcdir)/proto/sync-fields.py ./gpuinfo-cli $(srcdir)/proto/gpuinfo.schema.json \
		$(srcdir)/man/gpuinfo-protocol.7
.PHONY: sync-fields
