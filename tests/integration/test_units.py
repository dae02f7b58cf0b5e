"""The units, as systemd's own tools judge them."""

import re

import pytest

from harness.process import SOURCE, run
from sim.node import build_dir

SERVICES = ["gpuinfod.service", "gpuinfo-exporter.service", "gpuinfo-nfd.service"]
EXPOSURE_MAX = 1.5


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """A staged install, whose units name the staged programs."""
    folder = tmp_path_factory.mktemp("stage")
    run("make", "-C", build_dir(), "install", f"DESTDIR={folder}", timeout=300)
    for unit in folder.rglob("*.service"):
        unit.write_text(unit.read_text().replace("ExecStart=", f"ExecStart={folder}"))
    return folder


def find(stage, name):
    (path,) = stage.rglob(name)
    return path


def test_verify_is_silent(stage, monkeypatch):
    monkeypatch.setenv("MANPATH", str(find(stage, "man")))
    units = list(find(stage, "gpuinfod.socket").parent.iterdir())
    assert len(units) == 4
    result = run("systemd-analyze", "verify", *units)
    assert result.stdout + result.stderr == ""


@pytest.mark.parametrize("service", SERVICES)
def test_exposure(stage, service):
    report = run("systemd-analyze", "security", "--offline=true", find(stage, service)).stdout
    assert float(re.search(r"Overall exposure level for \S+ ([\d.]+)", report)[1]) <= EXPOSURE_MAX


def test_sysusers_makes_the_user_and_groups_of_the_unit(stage, tmp_path):
    (tmp_path / "etc").mkdir()
    run("systemd-sysusers", f"--root={tmp_path}", find(stage, "gpuinfod.conf"))
    unit = find(stage, "gpuinfod.service").read_text()
    for setting, database in ("User", "passwd"), ("SupplementaryGroups", "group"):
        known = re.findall("^[^:]+", (tmp_path / "etc" / database).read_text(), re.M)
        assert set(re.search(f"^{setting}=(.+)", unit, re.M)[1].split()) <= set(known)


def test_clients_look_where_the_socket_unit_listens(stage):
    path = re.search("^ListenStream=(.*)", find(stage, "gpuinfod.socket").read_text(), re.M)[1]
    assert f'#define SOCKET_DEFAULT "{path}"' in (SOURCE / "proto/wire/protocol.h").read_text()
