"""The other tests are worth only as much as the simulator: check it against the real runtime."""

import errno
import signal
import subprocess

import pytest

from harness.process import SOURCE, run, wait_until
from harness.rocminfo import gpu_agents
from sim.node import RUNTIME_CRASHES, RUNTIME_HANGS, no_permission, outside_cgroup

GPUS = {
    "mi210-x8": {"system": ["gfx90a"] * 8, "6.3.3": ["gfx90a"] * 8},
    "gfx90a-cpx": {"system": ["gfx90a"] * 63, "6.3.3": ["gfx90a"] * 63},
    "mi300x-spx": {"system": [], "6.3.3": ["gfx942"] * 8},
    "mixed": {"system": ["gfx906", "gfx1032"], "6.3.3": ["gfx906", "gfx1032", "gfx1201"]},
    "apu": {"system": [], "6.3.3": ["gfx1103"]},
    "gfx908:sramecc+,gfx1030": {"system": ["gfx908", "gfx1030"], "6.3.3": ["gfx908", "gfx1030"]},
}


def uuids(env):
    return [agent["Uuid"] for agent in gpu_agents(env)]


@pytest.mark.parametrize("machine", GPUS)
def test_runtime_finds_the_gpus_it_knows(lab, machine, runtime):
    node = lab.boot(machine, runtime)
    assert [agent["Name"] for agent in gpu_agents(node.env())] == GPUS[machine][runtime]
    assert len(node.runtime_starts()) == 1


def test_cgroup_hides_a_gpu_from_one_process(lab, runtime):
    node = lab.boot("mi210-x8", runtime)
    everyone = [gpu.card.uuid for gpu in node.gpus]
    assert uuids(node.env(outside_cgroup(node.gpus[2]))) == everyone[:2] + everyone[3:]
    assert uuids(node.env()) == everyone


def test_permission_is_denied_even_to_root(lab):
    node = lab.boot("mi210")
    run("test", "-c", "/dev/kfd", "-a", "-w", "/dev/kfd", env=node.env())
    node.inject(*no_permission("/dev/kfd"))
    run("test", "-w", "/dev/kfd", env=node.env(), status=1)
    assert "Permission denied" in run("rocminfo", env=node.env(), status=1).stdout


def test_runtime_follows_changes(lab, runtime):
    node = lab.boot("gfx90a-spx", runtime)
    lost = node.remove_card(1)
    node.repartition(0, "DPX")
    assert uuids(node.env()) == [gpu.card.uuid for gpu in node.gpus]
    assert len(node.gpus) == 8 and lost.uuid not in uuids(node.env())
    node.unload_driver()
    assert not (node.root / "sys/class/kfd").exists() and not uuids(node.env())
    node.load_driver()
    assert len(uuids(node.env())) == 8


def test_runtime_crashes(lab):
    run("rocminfo", env=lab.boot("mi210").env([RUNTIME_CRASHES]), status=-signal.SIGABRT)


def test_runtime_hangs_until_released(lab):
    node = lab.boot("mi210")
    node.inject(RUNTIME_HANGS)
    with subprocess.Popen("rocminfo", env=node.env(), stdout=subprocess.DEVNULL) as child:
        try:
            wait_until(node.runtime_starts)
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.2)
        finally:
            node.withdraw(RUNTIME_HANGS)
    assert child.returncode == 0


def test_sensors(lab):
    node = lab.boot("mi210")
    read = "head", "/sys/class/hwmon/hwmon0/temp2_input"
    node.set_sensor(0, "hwmon/temp2_input", 99000)
    assert run(*read, env=node.env()).stdout == "99000\n"
    busy = node.sensor_fault(0, "hwmon/temp2_input", errno.EBUSY)
    assert "busy" in run(*read, env=node.env([busy]), status=1).stderr
    with pytest.raises(subprocess.TimeoutExpired):
        run(*read, env=node.env([node.sensor_fault(0, "hwmon/temp2_input")]), timeout=0.2)


def test_on_machine():
    on_machine = SOURCE / "tests/sim/on-machine"
    assert run(on_machine, "mi210", "ls", "-1", "/dev/dri").stdout == "card0\nrenderD128\n"
    assert "mi210-x8" in run(on_machine, "mi211", "true", status=1).stderr
