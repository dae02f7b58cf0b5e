# Test modules, benchmarks, fuzz targets and corpora are found by name; docs/testing.md has the rules.
find_in_source = $(patsubst $(srcdir)/%,%,$(wildcard $(addprefix $(srcdir)/,$(1))))

# The simulator is also loaded into programs that have no sanitizer, so it is built without CFLAGS.
SIM_DRIVER = $(call find_in_source,tests/sim/driver/*.c)
SIM_INCLUDED = tests/sim/driver/sim.h tests/sim/driver/drm/drm.h
SIM_SHARED = tests/sim/kfdsim.so tests/sim/standin-hsa.so
SIM_CPPFLAGS = -D_GNU_SOURCE -I$(abs_srcdir) -I$(abs_srcdir)/tests/sim/driver $(DRM_CFLAGS) \
	$(JANSSON_CFLAGS)
SIM_LINK = $(MKDIR_P) $(@D) && $(CC) $(SIM_CPPFLAGS) $(CPPFLAGS) -U_FORTIFY_SOURCE $(AM_CFLAGS) \
	$(filter -W%,$(CFLAGS)) -O2 -gdwarf-4 -fPIC -shared -o $@ $(filter %.c,$^)

tests/sim/kfdsim.so: $(SIM_DRIVER) $(SIM_INCLUDED)
	$(AM_V_CCLD)$(SIM_LINK)
tests/sim/standin-hsa.so: tests/sim/standin.c
	$(AM_V_CCLD)$(SIM_LINK) $(JANSSON_LIBS)
sim: $(SIM_SHARED)

# A unit test has $(UNIT_MAIN) among its sources and $(CHECK_LIBS) among its libraries.
UNIT_MAIN = tests/unit/main.c tests/unit/unit.h

# A fuzz target may call into any of the static libraries.
FUZZERS = $(basename $(call find_in_source,tests/fuzz/fuzz-*.c))
tests/fuzz/fuzz-%: tests/fuzz/fuzz-%.c tests/fuzz/replay.c tests/fuzz/fuzz.h \
		$(noinst_LIBRARIES) $(noinst_LTLIBRARIES)
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(COMPILE) $(LDFLAGS) -o $@ $(filter %.c,$^) \
		-Wl,--as-needed,--start-group $(noinst_LIBRARIES) $(noinst_LTLIBRARIES:%.la=.libs/%.a) \
		-Wl,--end-group $(JANSSON_LIBS) $(UV_LIBS) $(MHD_LIBS) $(ZSTD_LIBS) $(ZLIB_LIBS) \
		$(YAML_LIBS) $(MPACK_LIBS) $(SYSTEMD_LIBS) $(SQLITE_LIBS) $(INIH_LIBS) \
		$(SMARTCOLS_LIBS) $(ARCHIVE_LIBS) -lm $(LIBS)

PYTEST = GPUINFO_BUILD='$(abs_builddir)' CC='$(CC)' CFLAGS='$(CFLAGS)' \
	PATH="$$PATH:$(dir $(ROCMINFO)):/usr/sbin" $(PYTHON) -B -m pytest $(PYTEST_FLAGS)

check-local: check-system
check-build: all-am $(check_PROGRAMS) $(check_LTLIBRARIES) $(SIM_SHARED) $(FUZZERS)
check-system check-integration bench: check-build
check-system:
	$(PYTEST) $(srcdir)/tests/system
check-integration:
	$(PYTEST) $(srcdir)/tests/integration
bench:
	$(PYTEST) $(srcdir)/tests/bench

# Through a variable, since automake drops its own rule for a target that it sees here.
TEST_GOALS = check-am check-build
$(TEST_GOALS): test-dependencies
test-dependencies:
	@test -z '$(TEST_MISSING)' || { echo 'The tests need these Debian packages:' \
		'$(TEST_MISSING). Install them and run configure again.' >&2; exit 1; }

lint-flags:
	@echo -I$(abs_builddir) -I$(abs_srcdir)/client/libgpuinfo $(AM_CPPFLAGS) $(COMPAT_CPPFLAGS) \
		$(SIM_CPPFLAGS) $(CPPFLAGS) -std=c11

.PHONY: sim check-build check-system check-integration bench test-dependencies lint-flags

CLEANFILES += $(SIM_SHARED) $(FUZZERS)
EXTRA_DIST += $(SIM_DRIVER) $(SIM_INCLUDED) $(UNIT_MAIN) tests/sim/standin.c tests/sim/on-machine \
	tests/sim/bin/lsmod tests/pytest.ini tests/fuzz/run \
	$(call find_in_source,dev docs/testing.md tests/*.py tests/*/*.py tests/fuzz/*.[ch] \
		tests/fuzz/*.dict tests/fuzz/corpus tests/saved)
