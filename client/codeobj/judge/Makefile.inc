libcodeobj_a_SOURCES += \
	client/codeobj/judge/chosen-code.h \
	client/codeobj/judge/code-file.c client/codeobj/judge/code-file.h \
	client/codeobj/judge/entry.c \
	client/codeobj/judge/hip.c \
	client/codeobj/judge/judge.c client/codeobj/judge/judge.h \
	client/codeobj/judge/kpack.c \
	client/codeobj/judge/launch.c \
	client/codeobj/judge/load.c \
	client/codeobj/judge/outcome.c client/codeobj/judge/outcome.h \
	client/codeobj/judge/parallel.c client/codeobj/judge/parallel.h \
	client/codeobj/judge/summary.c client/codeobj/judge/summary.h

# These ask the real runtimes. They are built without CFLAGS: a sanitizer would report on those.
ORACLES = tests/codeobj/will-load tests/codeobj/hip-will-load
ORACLE_LINK = $(MKDIR_P) $(@D) && $(CC) -D_GNU_SOURCE $(CPPFLAGS) $(AM_CFLAGS) \
	$(filter -L% -Wl%,$(LDFLAGS)) -o $@ $<
tests/codeobj/will-load: tests/codeobj/will-load.c
	$(AM_V_CCLD)$(ORACLE_LINK) -lhsa-runtime64
tests/codeobj/hip-will-load: tests/codeobj/hip-will-load.c
	$(AM_V_CCLD)$(ORACLE_LINK) -rdynamic $(LIBS)
check-build: $(ORACLES)
CLEANFILES += $(ORACLES)
EXTRA_DIST += tests/codeobj/will-load.c tests/codeobj/hip-will-load.c \
	tests/codeobj/hip-verdicts tests/codeobj/record-hip
