"""Installed under a prefix, from the tarball and from a clone, which are then deleted."""

import os
from pathlib import Path
import shutil
import subprocess

import pytest

from harness.bare import Bare
from harness.docs import man_examples
from harness.lab import Lab
from harness.process import SOURCE, run, wait_until
from sim.node import build_dir

BUILD_SECONDS = 900
PROGRAM = r"""
#include <gpuinfo.h>
#include <stdio.h>

int main(void)
{
    struct gpuinfo_client *client;
    struct gpuinfo_reply *reply;

    if (gpuinfo_client_open(NULL, &client) < 0 || gpuinfo_client_query(client, NULL, &reply) < 0)
        return 1;
    printf("%zu %s\n", gpuinfo_reply_get_gpu_count(reply),
           gpuinfo_gpu_get_name(gpuinfo_reply_get_gpu(reply, 0)));
    return 0;
}
"""


def shell(script, folder, *args, **variables):
    """Runs as a user would, without what our own make has put in the environment."""
    env = {"PATH": os.environ["PATH"], "MAKEFLAGS": f"-s -j{os.cpu_count()}", **variables}
    return run("sh", "-ec", script, "sh", *args, cwd=folder, env=env, timeout=BUILD_SECONDS)


def unpack_tarball(folder):
    shell("make dist distdir=install-test", build_dir())
    shutil.move(build_dir() / "install-test.tar.gz", folder)
    shell("tar -xf install-test.tar.gz --strip-components=1", folder)


def clone(folder):
    if not (SOURCE / ".git").exists():
        pytest.skip("the source is not a git checkout")
    shell('git -c safe.directory="*" clone -q "$1" .; autoreconf -i', folder, SOURCE.as_uri())


@pytest.fixture(scope="module", params=[unpack_tarball, clone], ids=["tarball", "clone"])
def prefix(request, tmp_path_factory):
    source, prefix = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("prefix")
    request.param(source)
    shell('./configure -q --prefix="$1" CFLAGS=-O0; make install', source, prefix)
    shell('make install DESTDIR="$PWD/stage"', source)
    staged = [path for path in (source / "stage").rglob("*") if not path.is_dir()]
    assert all(("/" / path.relative_to(source / "stage")).is_relative_to(prefix) for path in staged)
    shutil.rmtree(source)
    return prefix


@pytest.fixture(scope="module")
def env(prefix):
    """The environment of a client, beside the installed daemon on a simulated node."""
    with Lab() as lab:
        node = lab.boot("mi210-x8")
        env = node.env(GPUINFO_SOCKET=str(node.root / "gpuinfo.sock"))
        daemon = lab.enter_context(subprocess.Popen([prefix / "bin/gpuinfod"], env=env))
        lab.callback(daemon.terminate)
        wait_until(Path(env["GPUINFO_SOCKET"]).exists)
        yield env


def test_main_job(prefix, env):
    cli, fixtures = prefix / "bin/gpuinfo-cli", SOURCE / "tests/codeobj/fixtures"
    assert run(cli, "query", env=env).stdout.count("gfx90a") == 8
    run(cli, "health", "--expect", "8", env=env)
    run(cli, "check", fixtures / "v4-gfx90a.hsaco", env=env | {"HSA_XNACK": "1"})
    run(cli, "check", fixtures / "v4-gfx90a.hsaco", env=env, status=1)


def test_a_program_builds_with_pkg_config_alone(prefix, env, tmp_path):
    (tmp_path / "main.c").write_text(PROGRAM)
    shell(
        "cc -std=c99 -Wall -Wextra -Werror main.c $(pkg-config --cflags --libs libgpuinfo)",
        tmp_path,
        PKG_CONFIG_LIBDIR=str(prefix / "lib/pkgconfig"),
    )
    result = run(tmp_path / "a.out", env=env | {"LD_LIBRARY_PATH": str(prefix / "lib")})
    assert result.stdout == "8 gfx90a\n"


@pytest.mark.parametrize("program", ["gpuinfod", "gpuinfo-exporter"])
def test_the_units_start_the_installed_programs(prefix, program):
    unit = (prefix / f"lib/systemd/system/{program}.service").read_text()
    assert f"ExecStart={prefix}/bin/{program}" in unit.split()
    assert run(prefix / "bin" / program, "--version").stdout.startswith("gpuinfo ")


def test_stand_ins_work_without_a_daemon(prefix, lab):
    env = Bare(lab.boot("mi210")).env()
    env["PATH"] = f"{prefix}/bin:{env['PATH']}"
    (recipe,) = man_examples("gpuinfo-compat.7")
    output = run("sh", "-ec", f"{recipe} command -v offload-arch; offload-arch", env=env).stdout
    assert output.split() == [f"{prefix}/libexec/gpuinfo/compat/offload-arch", "gfx90a"]
    assert not (prefix / "bin/rocminfo").exists()
