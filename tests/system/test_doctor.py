"""doctor names the first step that fails, with its cure, and says nothing private."""

from dataclasses import replace
import errno
import json
import os
import pwd
import resource
import shutil
import socket

import pytest

from codeobj import programs
from harness.bare import Bare
from harness.docs import man_examples, replay
from harness.health import QUICK
from harness.limits import needs_root
from harness.process import cli, run, wait_until
from sim import files, machines
from sim.hardware import Machine, Nic
from sim.node import (
    RUNTIME_CRASHES,
    RUNTIME_FAILS,
    RUNTIME_HANGS,
    Fault,
    build_dir,
    built,
    no_permission,
    outside_cgroup,
)
from sim.standin import StandIn

CHAIN = "card driver devices groups container environment runtime health".split()
VERDICTS = {0: "yes", 1: "no", 3: "unknown"}
RELOAD = "sudo modprobe -r amdgpu && sudo modprobe amdgpu"
DOCKER = "docker run --device /dev/kfd --device /dev/dri"
NOBODY = pwd.getpwnam("nobody")


class Report(dict):
    """The steps, by name."""

    def __init__(self, result):
        answer = json.loads(result.stdout)
        assert result.stderr == "" and answer["verdict"] == VERDICTS[result.returncode]
        super().__init__({step["name"]: step for step in answer["steps"]})
        self.status, self.advice = result.returncode, answer.get("advice")

    def has(self, name, status, words="", command=None):
        step = self[name]
        assert step["status"] == status and words in step["text"], self
        assert command is None or command in step["command"], self
        return self

    def passes(self):
        assert self.status == 0, self
        return self

    def fails(self, name, words, command):
        statuses = [step["status"] for step in self.values()]
        position = list(self).index(name)
        assert self.status == 1 and "failed" not in statuses[:position], self
        assert set(statuses[position + 1 :]) <= {"skipped"}  # noqa: E203
        return self.has(name, "failed", words, command)


def doctor(env, *args, **options):
    return Report(cli("doctor", "--json", *args, env=env, status=None, **options))


@pytest.fixture(params=["daemon", "alone"])
def ask(request, lab):
    """ask(node, *args, faults=, **variables) runs doctor, beside a daemon or without one."""

    def ask(node, *args, faults=None, **variables):
        if request.param == "alone":
            return doctor(Bare(node).env(faults, **variables), *args)
        daemon = lab.start(node)
        report = doctor(daemon.env(faults, **variables), *args)
        daemon.stop()
        return report

    return ask


def in_container(node):
    (node.root / ".dockerenv").touch()
    return node


def test_all_is_well(served, runtime):
    report = doctor(served("mi210-x8", runtime).env()).passes()
    assert [(name, step["status"]) for name, step in report.items()] == [(n, "ok") for n in CHAIN]
    report.has("card", "ok", "8 x AMD Instinct MI210 (gfx90a)").has("runtime", "ok", "GPUs 0-7")


def test_without_a_daemon_health_has_no_verdict(lab, runtime):
    node = lab.boot("mi210-x8", runtime)
    doctor(Bare(node).env()).passes().has("health", "skipped", "no verdict")
    assert len(node.runtime_starts()) == 1


def test_wsl(lab, ask):
    node = lab.boot("no-gpu", standin=StandIn(machine=machines.machine("gfx1100")))
    (node.root / "dev").mkdir(exist_ok=True)
    (node.root / "dev/dxg").touch()
    ask(node).passes().has("devices", "ok", "/dev/dxg").has("runtime", "ok", "GPU 0")
    node.standin = StandIn()
    node.sync()
    ask(node).fails("runtime", "WSL2", "--usecase=wsl")


def test_partitions(served):
    doctor(served("gfx90a-cpx").env()).passes().has("card", "ok", "(gfx90a); 63 partitions")


@pytest.mark.parametrize("loaded", [False, True])
def test_no_card(lab, ask, loaded):
    node = lab.boot(Machine([], driver_loaded=loaded))
    ask(node).fails("card", "no GPU", "lspci")


@pytest.mark.parametrize("machine", ["mi210", "gfx1030"])
def test_no_driver(lab, ask, machine):
    node = lab.boot(machine)
    node.unload_driver()
    ask(node).fails("driver", "not loaded", "sudo modprobe amdgpu")


@pytest.mark.parametrize(
    "driver, words, command",
    [(None, "no KFD node", RELOAD), ("vfio-pci", "vfio-pci", "set-override 0000:c1:00.0 amdgpu")],
)
def test_card_that_amdgpu_does_not_have(lab, ask, driver, words, command):
    alone, beside_another = lab.boot(Machine([])), lab.boot("mi210")
    for node in alone, beside_another:
        node.add_card(machines.MI210, "0000:c1:00.0", driver)
    ask(alone).fails("driver", words, command)
    ask(beside_another).passes().has("driver", "warning", words, command)


@pytest.mark.parametrize("path", ["dev/kfd", "dev/dri/renderD128"])
def test_missing_device_file(lab, ask, path):
    node = lab.boot("mi210")
    (node.root / path).unlink()
    ask(node).fails("devices", path[:7], RELOAD)
    ask(in_container(node)).fails("devices", "container", DOCKER)


def test_one_missing_render_node(lab, ask):
    node = lab.boot("mi210-x8")
    (node.root / "dev/dri/renderD130").unlink()
    ask(node).passes().has("devices", "warning", "renderD130").has("runtime", "ok", "0-1,3-7")
    ask(in_container(node)).passes().has("devices", "ok").has("container", "ok", "7 of the 8")


def test_device_cgroup(lab, ask):
    node = lab.boot("mi210-x8")
    report = ask(node, faults=outside_cgroup(*node.gpus[:6]), ROCR_VISIBLE_DEVICES="1").passes()
    report.has("container", "ok", "2 of the 8").has("runtime", "ok", "GPU 7")
    denied = outside_cgroup(*node.gpus)
    ask(node, faults=denied).fails("container", "cgroup", "DeviceAllow=")
    ask(node, faults=denied, SLURM_JOB_ID="42").fails("container", "Slurm", "--gres=gpu:1")
    ask(in_container(node), faults=denied).fails("container", "cgroup", DOCKER)
    ask(node, faults=[Fault("open", errno.EPERM, "/dev/kfd")]).fails("container", "kfd", DOCKER)


@pytest.fixture
def as_nobody(lab):
    """as_nobody(daemon, *groups) runs a copy of doctor that the user can reach."""
    folder = lab.folder()
    program = shutil.copy(built("gpuinfo-cli"), folder)
    simulator = str(built("tests/sim/kfdsim.so"))
    copy = shutil.copy(simulator, folder)

    def as_nobody(daemon, *groups):
        env = daemon.env()
        env["LD_PRELOAD"] = env["LD_PRELOAD"].replace(simulator, copy)
        user = {"user": NOBODY.pw_uid, "group": 4000, "extra_groups": groups}
        return Report(run(program, "doctor", "--json", env=env, status=None, cwd=folder, **user))

    return as_nobody


def give(node, path, group, mode=0o660):
    os.chown(node.root / path, 0, group)
    os.chmod(node.root / path, mode)


@needs_root
def test_groups(lab, as_nobody):
    daemon = lab.start("mi210-x8")
    give(daemon.node, "dev/kfd", 44)
    give(daemon.node, "dev/dri/renderD131", 4002)
    as_nobody(daemon).fails("groups", "not in its group video", 'usermod -aG video,4002 "$USER"')
    as_nobody(daemon, 44).fails("groups", "renderD131", 'usermod -aG 4002 "$USER"')
    as_nobody(daemon, 44, 4002).passes()
    in_container(daemon.node)
    as_nobody(daemon).fails("groups", "keep-groups", f"{DOCKER} --group-add 44 --group-add 4002")


@needs_root
def test_added_but_not_logged_in_again(lab, as_nobody):
    """The user database gives the user this group, and the process does not have it."""
    daemon = lab.start("mi210")
    give(daemon.node, "dev/kfd", NOBODY.pw_gid)
    as_nobody(daemon).fails("groups", "has not logged in again", "newgrp ")
    as_nobody(daemon, NOBODY.pw_gid).passes()


@needs_root
def test_refusals_that_joining_a_group_does_not_cure(lab, as_nobody):
    daemon = lab.start("mi210")
    for group, mode in (0, 0o660), (44, 0o600):
        give(daemon.node, "dev/kfd", group, mode)
        as_nobody(daemon, 44).fails("groups", "udev", "chmod g+rw")
    give(daemon.node, "dev/kfd", 44)
    daemon.node.inject(*no_permission("/dev/kfd"))
    as_nobody(daemon, 44).fails("groups", "SELinux", "denied")


@pytest.mark.parametrize(
    "settings, words, culprits",
    [
        ("ROCR_VISIBLE_DEVICES=", "selects no GPU", "ROCR_VISIBLE_DEVICES"),
        ("ROCR_VISIBLE_DEVICES=0,,1", "empty entry", "ROCR_VISIBLE_DEVICES"),
        ("HIP_VISIBLE_DEVICES=8 HSA_XNACK=1", "selects no GPU", "HIP_VISIBLE_DEVICES"),
        ("CUDA_VISIBLE_DEVICES=-1", "selects no GPU", "CUDA_VISIBLE_DEVICES"),
        ("ROCR_VISIBLE_DEVICES=3 CUDA_VISIBLE_DEVICES=3", "leaves none", "CUDA_VISIBLE_DEVICES"),
        (
            "HIP_VISIBLE_DEVICES=9 CUDA_VISIBLE_DEVICES=9",
            "selects no GPU",
            "HIP_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES",
        ),
        (
            "ROCR_VISIBLE_DEVICES=9 HIP_VISIBLE_DEVICES=9",
            "selects no GPU",
            "HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES",
        ),
        ("HSA_OVERRIDE_GFX_VERSION=gfx1030", "takes the form", "HSA_OVERRIDE_GFX_VERSION"),
        ("HSA_OVERRIDE_GFX_VERSION=12.0.1", "does not know", "HSA_OVERRIDE_GFX_VERSION"),
        ("HSA_OVERRIDE_GFX_VERSION=10.3.0", "cannot execute", "HSA_OVERRIDE_GFX_VERSION"),
    ],
)
def test_environment_and_its_cure(served, settings, words, culprits):
    env = served("mi210-x8").env(**dict(setting.split("=") for setting in settings.split()))
    command = doctor(env).fails("environment", words, "")["environment"]["command"]
    assert command == f"unset {culprits}"
    run("sh", "-c", f"{command}; {built('gpuinfo-cli')} doctor", env=env)


def test_two_masks(served):
    env = served("mi210-x8").env(ROCR_VISIBLE_DEVICES="4,5,6", HIP_VISIBLE_DEVICES="1")
    report = doctor(env).passes().has("environment", "warning", "one after the other")
    assert "leaves GPUs 4-6" in report["environment"]["text"]
    assert report["environment"]["text"].endswith("leaves GPU 5")


@pytest.mark.parametrize(
    "fault, words",
    [(RUNTIME_FAILS, "hsa_init failed"), (RUNTIME_CRASHES, "signal")],
)
def test_runtime_that_does_not_start(lab, ask, fault, words):
    node = lab.boot("mi210")
    node.inject(fault)
    ask(node).fails("runtime", words, "sudo ")


def test_runtime_that_hangs(lab):
    daemon = lab.start("mi210", "--probe-timeout", "1", faults=[RUNTIME_HANGS])
    doctor(daemon.env()).fails("runtime", "hung", "sudo reboot")


def test_runtime_that_gives_nothing(lab, ask):
    blind = StandIn(machine=replace(machines.machine("mi210"), driver_loaded=False))
    ask(lab.boot("mi210", standin=blind)).fails("runtime", "sees none", "amdgpu-install")
    failing = StandIn(failing=["hsa_iterate_agents"])
    ask(lab.boot("mi210", standin=failing)).fails("runtime", "list its agents", "amdgpu-install")


def test_runtime_that_does_not_know_the_gpu(lab, ask):
    ask(lab.boot("mi300x-spx")).fails("runtime", "does not know gfx942", "amdgpu-install")
    ask(lab.boot("mixed")).passes().has("runtime", "warning", "cannot use GPUs 1,3")
    node = lab.boot("gfx1036")
    ask(node).fails("runtime", "relative", "export HSA_OVERRIDE_GFX_VERSION=10.3.0")
    cured = ask(node, HSA_OVERRIDE_GFX_VERSION="10.3.0").passes()
    cured.has("environment", "warning", "gfx1036 pass for gfx1030").has("runtime", "ok", "GPU 0")


def test_container_is_told_whose_rocm_it_is(lab):
    node = in_container(lab.boot("mi210"))
    assert "gpuinfod" not in doctor(Bare(node).env())["runtime"]["text"]
    doctor(lab.start(node).env()).has("runtime", "ok", "gpuinfod's ROCm")


def test_what_only_the_daemon_cannot_open_is_unknown(lab):
    daemon = lab.start("mi210", faults=no_permission("/dev/kfd"))
    assert doctor(daemon.env()).has("runtime", "unknown", "gpuinfod's user").status == 3


def test_program_that_brings_its_own_rocm(lab, ask, tmp_path):
    wheel = programs.pytorch(tmp_path, "gfx942")
    node = lab.boot("mi300x-spx")
    report = ask(node, wheel, ROCR_VISIBLE_DEVICES="2").passes()
    report.has("runtime", "warning", "does not know").has("program", "ok", "runs on GPU 2")
    node.variables["HSA_RUNTIME_LIB"] = "/no/such/library.so"
    assert ask(node).has("runtime", "unknown", "its own ROCm", "amdgpu-install").status == 3
    ask(node, wheel).passes().has("program", "ok", "runs on GPUs 0-7")


def test_program(served, tmp_path):
    daemon = served("mi210")
    good = programs.link(tmp_path / "good.so", ["gfx90a"])
    doctor(daemon.node.env(), good, "--socket", daemon.socket, "--timeout", "30").passes()
    wrong = programs.link(tmp_path / "wrong.so", ["gfx906"])
    doctor(daemon.env(), wrong).fails("program", "rebuild with --offload-arch=gfx90a", None)
    programs.torch_version(tmp_path / "cuda", "2.7.0+cu126", None, "12.6")
    doctor(daemon.env(), tmp_path / "cuda").fails("program", "install a ROCm build", None)
    text = programs.write(tmp_path / "notes.txt", "no program")
    assert doctor(daemon.env(), text).has("program", "unknown").status == 3
    assert "No such file" in daemon.cli("doctor", tmp_path / "absent", status=3).stderr
    daemon.cli("doctor", good, wrong, status=2)


def test_without_a_daemon_the_callers_own_refusal_is_a_no(lab):
    env = Bare(lab.boot("mi210-x8")).env(no_permission("/dev/dri/renderD130"))
    doctor(env).fails("groups", "renderD130", "")


def test_without_a_daemon_one_look_finds_errors(lab):
    node = lab.boot("mi210")
    node.set_sensor(0, "ras/umc_err_count", "ue: 2\nce: 0")
    doctor(Bare(node).env()).fails("health", "uncorrectable", "sudo reboot")


def test_unhealthy_gpus(lab):
    daemon = lab.start("mi210-x8", *QUICK)
    daemon.node.set_sensor(0, "ras/umc_err_count", "ue: 2\nce: 0")
    wait_until(lambda: daemon.call("health").get("healthy") is False)
    report = doctor(daemon.env()).passes()
    report.has("health", "warning", "uncorrectable", "export ROCR_VISIBLE_DEVICES=1,2,3,4,5,6,7")
    doctor(daemon.env(ROCR_VISIBLE_DEVICES="0")).fails("health", "uncorrectable", "sudo reboot")
    assert "command" not in doctor(daemon.env(ROCR_VISIBLE_DEVICES="1")).passes()["health"]


def test_host_settings(lab):
    apu = replace(machines.MI300X_AS_GFX90A, device_id=0x74A0, integrated=True)
    node = lab.boot(Machine(machines.cards(apu, "05"), nics=[Nic("mlx5_0", "0000:06:00.0")]))
    env = lab.start(node).env()

    def advice():
        def limit():
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (4096, 4096))

        return "\n".join(doctor(env, preexec_fn=limit).passes().advice)

    assert advice().startswith("RDMA needs") and "\n" not in advice()
    node.set_sensor(0, "mem_info_vis_vram_total", 256 << 20)
    settings = {
        "proc/cmdline": "quiet amd_iommu=pt pci=noaer",
        "proc/sys/kernel/numa_balancing": 1,
        "sys/kernel/mm/transparent_hugepage/enabled": "always [madvise] never",
    }
    files.write(node.root, settings)
    said = advice()
    for words in "iommu=pt", "iommu=on", "realloc=off", "balancing=0", "huge pages", "large BAR":
        assert words in said


def test_a_radeon_gets_no_advice_on_the_host(served):
    assert doctor(served("gfx1030").env()).passes().advice is None


@pytest.mark.parametrize(
    "folder",
    ["home/alice", "home/Alice Smith/work", "scratch/bob/env", "{host}/alice-env", "alice"],
)
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_nothing_private(lab, folder, form):
    host = socket.gethostname()
    place = lab.folder() / folder.format(host=host)
    node = lab.boot("mi210")
    library = programs.write(place / "lib/libhsa-runtime64.so.1", "not a library")
    program = programs.link(place / "libapp.so", ["gfx906"], needs=[programs.rocm(place, "h.so")])
    home = str(place.parent if " " in folder else place)
    daemon = lab.start(node, HSA_RUNTIME_LIB=str(library))
    gpu = daemon.call("query")["gpus"][0]
    env = daemon.env(USER="alice", HOME=home, ROCR_VISIBLE_DEVICES=gpu["uuid"])
    said = ""
    for args in [], [program], [place], [place / "absent"], ["--socket", place / "socket"]:
        result = cli("doctor", *form, *args, env=env, status=None)
        said += result.stdout + result.stderr
    assert "libhsa-runtime64.so.1" in said and "GPU-..." in said
    for secret in "alice", "smith", "bob", host, gpu["uuid"][4:], gpu["serial_number"]:
        assert secret.lower() not in said.lower(), said


def test_a_variable_stays_text(served):
    result = served("mi210").cli("doctor", env={"HIP_VISIBLE_DEVICES": "\x1b[2J\nok"}, status=1)
    assert "\x1b" not in result.stdout and "\nok'" not in result.stdout


def test_example_of_the_manual(served):
    env = served("mi210-x8").env()
    env["PATH"] = f"{build_dir()}:{env['PATH']}"
    (session,) = man_examples("gpuinfo-doctor.1")
    replay(session, lambda command: run("sh", "-c", command, env=env, status=None))
