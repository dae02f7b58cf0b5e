libproto_a_SOURCES += \
	proto/rocm/job.c proto/rocm/job.h \
	proto/rocm/mask.c proto/rocm/mask.h \
	proto/rocm/match.c proto/rocm/match.h \
	proto/rocm/match-explain.c \
	proto/rocm/pick.c proto/rocm/pick.h \
	proto/rocm/processor.c proto/rocm/processor.h \
	proto/rocm/runtime.c proto/rocm/runtime.h \
	proto/rocm/target.c proto/rocm/target.h \
	proto/rocm/target-list.c proto/rocm/target-list.h \
	proto/rocm/view.c proto/rocm/view.h
