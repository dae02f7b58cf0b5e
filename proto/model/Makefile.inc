libproto_a_SOURCES += \
	proto/model/field.c proto/model/field.h \
	proto/model/field-attributes.h proto/model/field-tables.c \
	proto/model/inventory.c proto/model/inventory.h \
	proto/model/problem.c proto/model/problem.h \
	proto/model/selection.c proto/model/selection.h \
	proto/model/where.c proto/model/where.h
libproto_a_SOURCES += \
	proto/model/pci-address.c proto/model/pci-address.h \
	proto/model/verdict.c proto/model/verdict.h
libproto_a_SOURCES += \
	proto/model/compare.c proto/model/compare.h \
	proto/model/compare-ignored.c proto/model/compare-ignored.h \
	proto/model/compare-kind.c proto/model/compare-kind.h \
	proto/model/compare-traits.c proto/model/compare-traits.h \
	proto/model/compare-votes.c proto/model/compare-votes.h
