ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr

AM_CPPFLAGS = -DSYSCONFDIR='"$(sysconfdir)"' \
	-include config.h -I$(top_srcdir) -I$(top_srcdir)/client/libgpuinfo $(JANSSON_CFLAGS) \
	$(UV_CFLAGS) $(SYSTEMD_CFLAGS) $(SQLITE_CFLAGS) $(INIH_CFLAGS) $(SMARTCOLS_CFLAGS) \
	$(ARCHIVE_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	-Wformat=2 -Wno-format-nonliteral -Wno-unknown-warning-option -Wno-format-truncation

# Each folder adds its own targets to these.
bin_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
check_LTLIBRARIES =
dist_man_MANS =
CLEANFILES =
TESTS =
EXTRA_DIST = LICENSE README.md CHANGELOG.md docs/architecture.md docs/performance.md

include proto/Makefile.inc
include daemon/Makefile.inc
include client/libgpuinfo/Makefile.inc
include client/common/Makefile.inc
include client/common/metrics/Makefile.inc
include client/cli/Makefile.inc
include client/codeobj/Makefile.inc
include client/top/Makefile.inc
include client/compat/Makefile.inc
include client/exporter/Makefile.inc
include contrib/Makefile.inc
include systemd/Makefile.inc
include tests/unit/Makefile.inc
include tests/bench/Makefile.inc
include tests/stress/Makefile.inc
include tests/Makefile.inc
