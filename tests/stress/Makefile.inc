check_PROGRAMS += tests/stress/crowd
tests_stress_crowd_SOURCES = tests/stress/crowd.c
tests_stress_crowd_LDADD = $(PROTO_LIBS)

stress: all-am tests/stress/crowd$(EXEEXT) $(SIM_SHARED)
	$(PYTEST) $(srcdir)/tests/stress
.PHONY: stress
EXTRA_DIST += tests/stress/tsan.supp
