dnl The product builds without what only the tests need; "make check" then names it.
TEST_MISSING=
PKG_CHECK_MODULES([CHECK], [check], [], [TEST_MISSING="$TEST_MISSING check"])
PKG_CHECK_MODULES([DRM], [libdrm_amdgpu], [], [TEST_MISSING="$TEST_MISSING libdrm-dev"])
AC_PATH_PROG([ROCMINFO], [rocminfo], [], [$PATH:/opt/rocm/bin])
AS_IF([test -z "$ROCMINFO"], [TEST_MISSING="$TEST_MISSING rocminfo"])

AC_ARG_VAR([PYTHON], [Python 3.10 or later with pytest and jsonschema, for the tests])
AC_CACHE_CHECK([for a Python with pytest and jsonschema], [ac_cv_path_PYTHON],
	[AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
		[$ac_path_PYTHON -c 'import pytest, jsonschema' 2>/dev/null &&
			ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
		[ac_cv_path_PYTHON=no], [/usr/bin:$PATH])])
PYTHON=$ac_cv_path_PYTHON
AS_IF([test "$PYTHON" = no], [TEST_MISSING="$TEST_MISSING python3-pytest python3-jsonschema"])

AC_SUBST([TEST_MISSING])
AS_IF([test -n "$TEST_MISSING"],
	[AC_MSG_WARN([the tests need these Debian packages:$TEST_MISSING])])
