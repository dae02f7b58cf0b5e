"""check against what happens when the real rocBLAS, hipBLASLt and rocFFT are called.

They are too large for CI, which has their layouts as made-up trees in test_check_folders.py.
Unpack Debian's packages of ROCm 7.2, with all that they need down to the C library:

    for deb in *.deb; do dpkg -x "$deb" ROOT; done
    GPUINFO_TEST_LIBRARIES=$PWD/ROOT make check PYTEST_FLAGS='-k check_libraries'
"""

import os
from pathlib import Path

import pytest

from codeobj.checking import GFX90A
from codeobj.craft import save
from harness.process import run
from sim.node import built

LIB = Path(os.environ.get("GPUINFO_TEST_LIBRARIES", "")) / "usr/lib/x86_64-linux-gnu"
ROCBLAS = LIB / "librocblas.so.5"

pytestmark = pytest.mark.skipif(not ROCBLAS.exists(), reason="needs GPUINFO_TEST_LIBRARIES")


def works(daemon, library, **variables):
    """Whether the call succeeds, having seen that check says the same."""
    env = daemon.node.env(HSA_DISABLE_IMAGE="1", AMD_COMGR_CACHE="0", **variables)
    loader = LIB / "ld-linux-x86-64.so.2", "--library-path", LIB
    caller = built("tests/codeobj/call-library")
    called = run(*loader, caller, library, env=env, status=None, timeout=300)
    assert called.returncode != 2, called.stderr
    # check cannot itself start with that C library on its path, so a program points to it.
    app = save(b"")
    link = "cc", "-shared", "-nostdlib", "-Wl,--no-as-needed,--disable-new-dtags", "-o", app
    # It names these itself, since a library with a RUNPATH would get the machine's older ones.
    names = "libamdhip64.so.7", "libstdc++.so.6", "libgcc_s.so.1", "libm.so.6", "libc.so.6"
    run(*link, library, *(LIB / name for name in names), f"-Wl,-rpath,{library.parent}:{LIB}")
    daemon.cli("check", app, env=variables, status=1 if called.returncode else 0)
    return called.returncode == 0


@pytest.mark.parametrize("name", [ROCBLAS.name, "libhipblaslt.so.1", "librocfft.so.0"])
@pytest.mark.parametrize(
    "gpu",
    f"""gfx900 gfx906:sramecc+ gfx908:sramecc+ {GFX90A} gfx942:sramecc+ gfx950:sramecc+ gfx1010
    gfx1030 gfx1032 gfx1100 gfx1103 gfx1151 gfx1201""".split(),
)
def test_each_gpu(lab, gpu, name):
    works(lab.start(gpu), LIB / name)


def test_the_cures_work(lab):
    assert works(lab.start("gfx1032"), ROCBLAS, HSA_OVERRIDE_GFX_VERSION="10.3.0")
    assert works(lab.start(GFX90A), ROCBLAS, HSA_XNACK="1")


@pytest.mark.parametrize("lost", ["nothing", "*lazy_gfx1030.dat", "*gfx1030*.co", "*_SS_*.dat"])
def test_files_that_are_lost(lab, tmp_path, lost):
    for file in (LIB / "rocblas/5/library").iterdir():
        if not file.match(lost):
            (tmp_path / file.name).symlink_to(file)
    env = {"ROCBLAS_TENSILE_LIBPATH": str(tmp_path)}
    assert works(lab.start("gfx1030"), ROCBLAS, **env) == (lost == "nothing")


def test_a_link_to_the_library(lab, tmp_path):
    (tmp_path / ROCBLAS.name).symlink_to(ROCBLAS)
    works(lab.start("gfx1030"), tmp_path / ROCBLAS.name)


def test_the_folder_that_hipblaslt_is_given(lab, tmp_path):
    (kernels,) = LIB.glob("hipblaslt/**/library")
    (tmp_path / "gfx1100").symlink_to(kernels)
    node, library = lab.start("gfx1100"), LIB / "libhipblaslt.so.1"
    assert works(node, library, HIPBLASLT_TENSILE_LIBPATH=str(tmp_path / "gfx1100"))
    assert not works(node, library, HIPBLASLT_TENSILE_LIBPATH=str(tmp_path))
