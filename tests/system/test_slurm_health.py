"""The HealthCheckProgram, with the real daemon and a scontrol that only keeps notes."""

import re

import pytest

from harness.process import SOURCE, run
from sim.hardware import Machine
from sim.machines import MI300X_AS_GFX90A, RX_9070, cards
from sim.node import RUNTIME_HANGS, built

PROGRAM = SOURCE / "contrib/slurm/gpuinfo-slurm-health"
OURS = "gpuinfo: gpu_lost: a GPU is gone"
SLURMS_LIMIT_SECONDS = 60

SCONTROL = """#!/bin/sh
cd "${0%/*}"
if [ "$1" = show ]; then cat record; else printf '%s\\n' "$@" >>updates; fi
"""


@pytest.fixture
def check(tmp_path):
    """check(daemon, ...) runs the program as slurmd does, and gives scontrol's update."""
    (tmp_path / "scontrol").write_text(SCONTROL)
    (tmp_path / "scontrol").chmod(0o755)
    (tmp_path / "gpuinfo-cli").symlink_to(built("gpuinfo-cli"))
    (tmp_path / PROGRAM.name).symlink_to(PROGRAM)

    def check(daemon, *args, state="IDLE", reason=None, gres="(null)", status=0):
        record = f"NodeName=n1 Arch=x86_64\n   Gres={gres}\n   State={state} ThreadsPerCore=2\n"
        record += f"   Reason={reason} [root@2027-01-02T08:00:00]\n" if reason else ""
        if state:
            (tmp_path / "record").write_text(record)
        (tmp_path / "updates").write_text("")
        env = {"SLURMD_NODENAME": "n1", "GPUINFO_SOCKET": str(daemon.socket)}
        run(tmp_path / PROGRAM.name, *args, env=env, status=status)
        return (tmp_path / "updates").read_text().splitlines()

    return check


def test_drains_with_the_error_as_its_reason_once(check, served):
    daemon = served("mixed")
    *update, reason = check(daemon)
    assert update == ["update", "NodeName=n1", "State=DRAIN"]
    assert reason.startswith("Reason=gpuinfo: gpu_unsupported_by_runtime: GPU 1: ")
    assert check(daemon, state="IDLE+DRAIN", reason=reason.removeprefix("Reason=")) == []
    assert check(daemon, state="IDLE+DRAIN", reason=OURS)[-1] == reason


def test_drains_a_node_that_is_due_to_be_powered_down(check, served):
    assert "State=DRAIN" in check(served("mixed"), state="MIXED+CLOUD+POWER_DOWN")


def test_a_warning_does_not_drain(check, served):
    assert check(served("gfx90a,gfx1201")) == []


def test_passes_its_arguments_on(check, served):
    assert "too_few_gpus" in check(served("mi210"), "--expect", "2")[-1]
    assert check(served("mi210"), "--expect", "two", status=2) == []


@pytest.mark.parametrize("state", ["IDLE+DRAIN", "MIXED+DRAIN"])
def test_resumes_its_own_drain(check, served, state):
    update = check(served("mi210"), state=state, reason=OURS, gres="gpu:gfx90a:1(S:0)")
    assert update == ["update", "NodeName=n1", "State=RESUME"]


@pytest.mark.parametrize("state", ["DOWN+DRAIN", "IDLE+DRAIN+REBOOT_REQUESTED", "IDLE"])
def test_does_not_clear_other_states(check, served, state):
    assert check(served("mi210"), state=state, reason=OURS) == []


@pytest.mark.parametrize("machine", ["mi210", "mixed"])
@pytest.mark.parametrize("state", ["IDLE+DRAIN", "DOWN"])
def test_leaves_someone_elses_reason(check, served, machine, state):
    assert check(served(machine), state=state, reason="new fans, says gpuinfo: soon") == []


@pytest.mark.parametrize(
    "machine, gres, stale",
    [
        ("mi210", "gpu:gfx90a:2(S:0-1)", True),
        ("mi210", "gpu:gfx90a:1(S:0),gpu:gfx1030:1(S:1)", True),
        ("no-gpu", "gpu:gfx90a:1", True),
        ("gfx90a-spx", "gpu:gfx90a:63", True),
        ("gfx90a-cpx", "gpu:gfx90a:8", True),
        ("gfx90a-spx", "gpu:gfx90a:7", False),
        ("gfx90a-cpx", "gpu:gfx90a:63(S:0-1),shard:gfx90a:126", False),
        ("no-gpu", "gpu:a100:4", False),
        ("mi210-x8", "gpu:gfx942:8(S:0-1)", True),
        ("gfx90a,gfx90a,gfx1030", "gpu:gfx90a:1,gpu:gfx1030:2", True),
        ("gfx90a,gfx90a,gfx1030", "gpu:gfx90a:2,gpu:gfx1030:1", False),
        ("gfx90a-spx", "gpu:gfx90a_cpx:8", True),
        ("gfx90a-cpx", "gpu:gfx90a_cpx:63", False),
        ("mi210-x8", "gpu:gfx90a_left:4,gpu:gfx90a_right:4", False),
        ("mi210-x8", "gpu:gfx942_left:4,gpu:gfx90a_right:4", True),
    ],
)
def test_drains_when_slurm_has_other_gpus_than_the_node(check, served, machine, gres, stale):
    update = check(served(machine), gres=gres)
    assert "stale_gres" in update[-1] if stale else update == []


def test_the_reason_names_the_wrong_type(check, served):
    reason = check(served("mi210-x8"), gres="gpu:gfx942:8")[-1]
    assert "stale_gres: Slurm has 8 of type gfx942, the node 0;" in reason


def test_an_unusable_gpu_after_the_partitions_is_not_missed(check, lab):
    node = lab.boot(Machine(cards(MI300X_AS_GFX90A, "05", mode="CPX") + cards(RX_9070, "43")))
    assert check(lab.start(node), gres="gpu:gfx90a:8") == []


def test_does_nothing_without_a_daemon(check, lab):
    daemon = lab.start("mi210")
    daemon.stop()
    assert check(daemon, status=3) == []
    assert check(daemon, state="IDLE+DRAIN", reason=OURS, status=3) == []


def test_does_nothing_without_a_controller(check, served):
    assert check(served("mixed"), state=None, status=3) == []


def test_gives_up_on_a_hung_first_probe(check, lab):
    """The harness allows it half of Slurm's limit."""
    daemon = lab.start("mi210", faults=[RUNTIME_HANGS])
    assert check(daemon, state="IDLE+DRAIN", reason=OURS, status=3) == []


def test_all_its_waits_fit_slurms_limit():
    waits = re.findall(r"(?:DAEMON|CONTROLLER)_SECONDS=(\d+)", PROGRAM.read_text())
    assert len(waits) == 2 and 2 * sum(map(int, waits)) < SLURMS_LIMIT_SECONDS
