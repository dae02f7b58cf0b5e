"""Real CMake finds its HIP targets through the stand-in for rocm_agent_enumerator."""

import shutil

import pytest

from harness.process import run
from sim.node import built

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(example LANGUAGES HIP)
message(STATUS "targets: ${CMAKE_HIP_ARCHITECTURES}.")
"""


@pytest.mark.skipif(
    not shutil.which("cmake") or not shutil.which("clang++-19"), reason="needs cmake and clang-19"
)
def test_cmake_chooses_the_callers_targets(served, tmp_path):
    """The original ignores the mask, so the answer shows which of the two was run."""
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    # CMake asks that ROCm has this file, which would add HIP's headers and library.
    package = tmp_path / "rocm/lib/cmake/hip-lang"
    package.mkdir(parents=True)
    (package / "hip-lang-config.cmake").write_text(
        "set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)\n"
        "add_library(hip-lang::device INTERFACE IMPORTED)\n"
    )
    env = served("gfx906,gfx1030,gfx90a").env(ROCR_VISIBLE_DEVICES="1,2")
    env["PATH"] = f"{built('compat')}:{env['PATH']}"
    settings = {
        "CMAKE_HIP_COMPILER": "clang++-19",
        "CMAKE_HIP_COMPILER_ROCM_ROOT": tmp_path / "rocm",
        "CMAKE_HIP_FLAGS": "-nogpulib -nogpuinc",
        "CMAKE_TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
    }
    options = (f"-D{name}={value}" for name, value in settings.items())
    result = run("cmake", *options, "-B", "build", cwd=tmp_path, env=env, timeout=300)
    assert "targets: gfx1030;gfx90a." in result.stdout
