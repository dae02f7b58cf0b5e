libproto_a_SOURCES += \
	proto/rocm/cure.c proto/rocm/cure.h \
	proto/rocm/job.c proto/rocm/job.h \
	proto/rocm/kinship.c proto/rocm/kinship.h \
	proto/rocm/libraries.c proto/rocm/libraries.h \
	proto/rocm/limits.c proto/rocm/limits.h \
	proto/rocm/mask.c proto/rocm/mask.h \
	proto/rocm/match.c proto/rocm/match.h \
	proto/rocm/match-explain.c \
	proto/rocm/pick.c proto/rocm/pick.h \
	proto/rocm/processor.c proto/rocm/processor.h \
	proto/rocm/release.c proto/rocm/release.h \
	proto/rocm/runtime.c proto/rocm/runtime.h \
	proto/rocm/target.c proto/rocm/target.h \
	proto/rocm/target-list.c proto/rocm/target-list.h \
	proto/rocm/verdict.c proto/rocm/verdict.h \
	proto/rocm/view.c proto/rocm/view.h
