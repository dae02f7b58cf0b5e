"""Programs that were built against the released libgpuinfo, run with the present one."""

import re

import pytest

from harness.library import compile_program, compiler
from harness.process import SOURCE, run
from sim.node import build_dir, built

RELEASE = "36bbe85"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A folder with the release's source, and its library."""
    folder = tmp_path_factory.mktemp("released")
    git = ["git", "-c", "safe.directory=*", "-C", SOURCE]
    if not (SOURCE / ".git").exists() or run(*git, "show", "-s", RELEASE, status=None).returncode:
        pytest.skip("the source is not a git checkout with its history")
    run(*git, "archive", "-o", folder / "source.tar", RELEASE, "client", "proto", "tests/system")
    run("tar", "-xf", "source.tar", cwd=folder)
    library = folder / "client/libgpuinfo"
    link = f"-Wl,-soname,libgpuinfo.so.0,--version-script={library}/libgpuinfo.sym"
    command = [*compiler(), "-shared", "-fPIC", "-D_GNU_SOURCE", "-I.", *library.glob("*.c"), link]
    run(*command, "-ljansson", "-o", "libgpuinfo.so.0", cwd=folder, timeout=300)
    (folder / "libgpuinfo.so").symlink_to("libgpuinfo.so.0")
    return folder


def build_against(released, source):
    return compile_program(source, released, header=released / "client/libgpuinfo", libs=released)


def with_new_library(env):
    return {**env, "LD_LIBRARY_PATH": str(build_dir() / ".libs")}


def test_released_version_node_is_unchanged(released):
    def first_node(library):
        return re.findall(r" T (\w+)@@LIBGPUINFO_0\.1$", run("nm", "-D", library).stdout, re.M)

    assert first_node(built(".libs/libgpuinfo.so.0")) == first_node(released / "libgpuinfo.so.0")
    assert len(first_node(released / "libgpuinfo.so.0")) == 52


def test_released_program_prints_the_same_with_either_library(served, released):
    program = build_against(released, released / "tests/system/library-user.c")
    env = served("gfx90a-cpx").env(ROCR_VISIBLE_DEVICES="1,4,5,6")
    assert str(build_dir()) in run("ldd", program, env=with_new_library({})).stdout
    for args in ["getters", "index=9"], ["match", "gfx90a"], ["pick"], ["twice", "20000"]:
        before = run(program, *args, env=env).stdout
        assert before and run(program, *args, env=with_new_library(env)).stdout == before


def test_released_event_loop_works_and_gains_fork_safety(served, released):
    program = build_against(released, SOURCE / "tests/system/library-loop.c")
    env = served("mi210-x8").env()
    assert run(program, "flood", "20", "0", env=env).stdout == "20\n"
    assert run(program, "flood", "20", "0", env=with_new_library(env)).stdout == "20\n"
    run(program, "fork-idle", env=with_new_library(env))
