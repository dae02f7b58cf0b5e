AC_PREREQ([2.69])
AC_INIT([gpuinfo], [0.2.0])
AC_CONFIG_SRCDIR([proto/rocm/target.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
: ${AR_FLAGS=cr}
AM_PROG_AR
LT_INIT([disable-static])
m4_pattern_forbid([^PKG_[A-Z_]+$], [pkg-config is missing (Debian: pkg-config)])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

dnl GPUINFO_NEED(VARIABLE, PKG-CONFIG MODULE, DEBIAN PACKAGE)
AC_DEFUN([GPUINFO_NEED],
	[PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is missing (Debian: $3)])])])

GPUINFO_NEED([JANSSON], [jansson >= 2.14], [libjansson-dev])
GPUINFO_NEED([UV], [libuv >= 1.40], [libuv1-dev])
GPUINFO_NEED([MHD], [libmicrohttpd >= 0.9.71], [libmicrohttpd-dev])
GPUINFO_NEED([SYSTEMD], [libsystemd], [libsystemd-dev])
GPUINFO_NEED([SQLITE], [sqlite3 >= 3.34], [libsqlite3-dev])
GPUINFO_NEED([INIH], [inih], [libinih-dev])
GPUINFO_NEED([SMARTCOLS], [smartcols], [libsmartcols-dev])
GPUINFO_NEED([NCURSES], [ncursesw], [libncurses-dev])
GPUINFO_NEED([ARCHIVE], [libarchive], [libarchive-dev])
GPUINFO_NEED([ZSTD], [libzstd], [libzstd-dev])
GPUINFO_NEED([ZLIB], [zlib], [zlib1g-dev])
GPUINFO_NEED([YAML], [yaml-0.1], [libyaml-dev])
GPUINFO_NEED([MPACK], [mpack], [libmpack-dev])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_HEADER([hsa/hsa_ext_amd.h], [], [AC_MSG_ERROR(
	[the HSA headers are missing (Debian: libhsa-runtime-dev; ROCm: CPPFLAGS=-I/opt/rocm/include)])])

m4_include([tests/configure.m4])
m4_include([systemd/configure.m4])

AC_CONFIG_FILES([Makefile libgpuinfo.pc:client/libgpuinfo/libgpuinfo.pc.in])
AC_OUTPUT
