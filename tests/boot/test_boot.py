"""Runs inside the image that tests/boot/run boots, and nowhere else: it loads modules and purges.

The kernel, amdgpu, udev, systemd, the packages and the runtime are real. There is no GPU, so the
tests that need some preload the simulator through /etc/default/gpuinfod.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
import json
import os
from pathlib import Path
import re
import shutil
import signal
import threading

import pytest

from harness.lab import runtime_variables
from harness.process import run, wait_until
from harness.rpc import Client
from sim.node import RUNTIME_HANGS, built
from sim.processes import Processes

SOCKET = Path("/run/gpuinfo/gpuinfo.sock")
DEFAULTS = Path("/etc/default/gpuinfod")
HISTORY = Path("/var/lib/gpuinfo/history.db")
CONFIG = Path("/etc/gpuinfo/gpuinfod.conf")
UNITS = ["gpuinfod.socket", "gpuinfod.service", "gpuinfo-exporter.socket"]
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
SECONDS = 400  # emulation is slow

if "systemd.unit=boot-test.service" not in Path("/proc/cmdline").read_text():
    pytest.skip("for tests/boot/run only", allow_module_level=True)


def sh(script, **options):
    return run("sh", "-ec", script, timeout=SECONDS, **options).stdout.strip()


def show(name, unit="gpuinfod"):
    return sh(f"systemctl show --value -p {name} {unit}")


def call(method):
    with Client(SOCKET) as client:
        client.socket.settimeout(SECONDS)
        return client.call(method)


def problem_codes():
    return [problem["code"] for problem in call("query")["problems"]]


def scrape():
    return sh("curl -sSf http://127.0.0.1:9496/metrics")


def major(driver):
    return int(re.search(rf"(\d+) {driver}$", Path("/proc/devices").read_text(), re.M)[1])


def opens_in_unit(device, unit="gpuinfod"):
    """Whether the unit's device filter lets a process through, even one of root's."""
    join = f"echo $$ >/sys/fs/cgroup/system.slice/{unit}.service/cgroup.procs"
    result = run("sh", "-ec", f"{join}; exec 3<>{device}", status=None)
    assert result.returncode == 0 or "Operation not permitted" in result.stderr, result.stderr
    return result.returncode == 0


def restart_with(variables):
    DEFAULTS.write_text("".join(f'{name}="{value}"\n' for name, value in variables.items()))
    sh("systemctl restart gpuinfod")


@pytest.fixture
def simulate(lab):
    def start(machine="mi210-x8", runtime="system", **variables):
        node = lab.boot(machine, runtime)
        sh(f"systemctl stop gpuinfod; rm -f {SOCKET}.seen {HISTORY}*")
        restart_with(
            {
                "KFDSIM_ROOT": node.root,
                "LD_PRELOAD": built("tests/sim/kfdsim.so"),
                **node.variables,
                **variables,
            }
        )
        return node

    return start


@contextmanager
def client_that_must_not_fail():
    done = threading.Event()

    def keep_asking():
        answers = 0
        while not done.is_set():
            assert sh("gpuinfo-cli arch --ignore-env", **NOBODY).split() == ["gfx90a"] * 8
            answers += 1
        return answers

    with ThreadPoolExecutor() as pool:
        asker = pool.submit(keep_asking)
        try:
            yield
        finally:
            done.set()
        print("answers meanwhile:", asker.result())
        assert asker.result()


def test_units_come_up_at_boot():
    assert sh(f"systemctl is-active {' '.join(UNITS)}").split() == ["active"] * 3
    assert problem_codes() == ["no_driver"]
    assert show("StatusText") == "0 of 0 GPUs usable; no_driver"
    assert sh("journalctl -o cat -p warning..warning -u gpuinfod").startswith("no_driver: ")
    assert sh("systemd-analyze verify --man=no /lib/systemd/system/gpuinfo* 2>&1") == ""


def test_the_daemon_is_unprivileged():
    status = Path(f"/proc/{show('MainPID')}/status").read_text()
    assert f"Uid:\t{sh('id -u gpuinfo')}\t" in status
    assert "CapBnd:\t0000000000000000" in status and "Seccomp:\t2" in status
    groups = re.search("Groups:\t(.*)", status)[1]
    assert set(sh(f"getent group {groups} | cut -d: -f1").split()) == {"gpuinfo", "render", "video"}


def test_without_the_udev_rule_a_late_driver_would_be_denied():
    """The control for the next test."""
    sh("ln -s /dev/null /etc/udev/rules.d/90-gpuinfod.rules; udevadm control --reload")
    try:
        sh("modprobe amdgpu; udevadm settle")
        assert not opens_in_unit("/dev/kfd")
    finally:
        sh("rm /etc/udev/rules.d/90-gpuinfod.rules; udevadm control --reload; rmmod amdgpu")


def test_amdgpu_loads_late_and_reloads_with_another_major():
    daemon = show("MainPID")
    sh("modprobe amdgpu; modprobe vgem; udevadm settle")
    first = major("kfd")
    assert opens_in_unit("/dev/kfd") and opens_in_unit("/dev/dri/renderD128")
    wait_until(lambda: problem_codes() == ["no_gpu"])

    sh("rmmod amdgpu; modprobe uio; modprobe amdgpu; udevadm settle")
    print(f"KFD's major went from {first} to {major('kfd')}")
    assert major("uio") == first != major("kfd")
    assert opens_in_unit("/dev/kfd")
    sh(f"mknod /dev/former-kfd c {first} 0")
    assert not opens_in_unit("/dev/former-kfd")
    wait_until(lambda: problem_codes() == ["no_gpu"])
    assert show("MainPID") == daemon
    assert show("DeviceAllow").count("char-kfd") == 1 and show("NeedDaemonReload") == "no"


def test_the_runtime_starts_on_the_real_kfd(runtime):
    prefix = runtime_variables(runtime).get("ROCM_PATH")
    sh("modprobe amdgpu; udevadm settle")
    restart_with({"ROCM_PATH": prefix} if prefix else {})
    inventory = call("query")
    assert problem_codes() == ["no_gpu"]
    assert inventory["runtime"]["path"].startswith("/opt/") == (runtime != "system")
    assert len(inventory["cpus"]) == 1
    sh("rmmod amdgpu; modprobe amdgpu")  # the daemon does not pin the module


def test_each_service_gets_only_its_devices():
    scrape()
    assert not opens_in_unit("/dev/ttyS0") and not opens_in_unit("/dev/vda")
    assert not opens_in_unit("/dev/kfd", "gpuinfo-exporter")
    assert not opens_in_unit("/dev/dri/renderD128", "gpuinfo-exporter")


def test_the_sandbox_changes_no_answer(simulate, runtime):
    node = simulate(runtime=runtime)
    served = json.loads(sh("gpuinfo-cli query --json", **NOBODY))
    unconfined = json.loads(sh("gpuinfod --probe", env=node.env()))
    assert [gpu["usable"] for gpu in served["gpus"]] == [True] * 8
    for key in "gpus", "cpus", "runtime", "hostname":
        assert served[key] == unconfined[key]
    assert show("StatusText") == "8 of 8 GPUs usable"
    sh("gpuinfo-cli health --expect 8", **NOBODY)
    assert len(re.findall(r"^gpuinfo_gpu_info\{.*gfx90a", scrape(), re.M)) == 8


def test_a_connection_starts_the_daemon(simulate):
    simulate()
    sh("systemctl stop gpuinfod")
    assert show("ActiveState") == "inactive"
    assert len(call("query")["gpus"]) == 8


def test_reload(simulate):
    node = simulate()
    instance = call("query")["instance"]
    sh("systemctl reload gpuinfod")
    wait_until(lambda: len(node.runtime_starts()) == 2, SECONDS)
    assert call("query")["instance"] == instance


def test_the_host_name_is_followed():
    sh("echo renamed >/proc/sys/kernel/hostname")
    wait_until(lambda: call("query")["hostname"] == "renamed")


def test_users_are_told_apart(simulate):
    simulate()
    sh("gpuinfo-cli health")
    hog = f"""
import socket
clients = [socket.socket(socket.AF_UNIX) for _ in range(1025)]
for client in clients:
    client.connect("{SOCKET}")
print(clients[-1].recv(999))
"""
    assert "too many" in sh("ulimit -n 2048; python3", input=hog, user=4242)
    wait_until(lambda: "UID 4242" in sh("journalctl -o cat -p warning -u gpuinfod"))


def test_a_drop_in_keeps_users_out(simulate):
    simulate()
    drop_in = Path("/run/systemd/system/gpuinfod.socket.d/closed.conf")
    drop_in.parent.mkdir()
    drop_in.write_text("[Socket]\nSocketMode=0660\nSocketGroup=users\n")
    as_at_boot = f"systemctl stop gpuinfod.socket; rm -r {SOCKET.parent}; systemctl daemon-reload"
    try:
        sh(f"{as_at_boot}; systemctl start gpuinfod")
        sh("gpuinfo-cli query", **NOBODY | {"group": "users"})
        sh("gpuinfo-cli query", **NOBODY, status=3)
    finally:
        drop_in.unlink()
        sh(f"{as_at_boot}; systemctl start gpuinfod")


def test_restarts_refuse_nobody(simulate):
    simulate()
    with client_that_must_not_fail():
        for _ in range(6):
            sh("systemctl restart gpuinfod; gpuinfo-cli health")


def test_a_lost_gpu_is_remembered_across_a_restart(simulate):
    node = simulate()
    assert call("health")["healthy"]
    sh("systemctl stop gpuinfod")
    node.remove_card(7)
    assert problem_codes() == ["gpu_lost"]
    wait_until(lambda: "gpu_lost: " in sh("journalctl -o cat -p err -u gpuinfod"))


def test_damage_is_on_record_and_only_root_clears_it(simulate):
    node = simulate()
    assert call("health")["healthy"]
    node.set_sensor(5, "ras/umc_err_count", "ue: 3\nce: 0")
    wait_until(lambda: not call("health")["healthy"], SECONDS)
    address = node.machine.cards[5].address
    recipe = "journalctl GPUINFO_KIND=problem_began GPUINFO_SEVERITY=error"
    assert sh(f"zcat /usr/share/man/man8/gpuinfod.8.gz | grep -c '^{recipe}$'") == "1"
    wait_until(lambda: "rose by 3" in sh(f"{recipe} GPUINFO_PCI_ADDRESS={address} GPUINFO_GPUS=5"))
    sh("gpuinfo-cli clear", **NOBODY, status=1)
    sh("systemctl restart gpuinfod; gpuinfo-cli health", status=1)
    sh("gpuinfo-cli clear && gpuinfo-cli health")
    kinds = [event["kind"] for event in call("events")["events"]]
    assert kinds == ["problem_began", "problem_cleared"]
    assert sh(f"stat -c '%U %a' {HISTORY.parent} {HISTORY}").split() == [
        *("gpuinfo", "700", "gpuinfo", "600")
    ]


def test_the_config_file(simulate):
    simulate()
    try:
        CONFIG.write_text("[health]\nexpect = 9\n")
        sh("gpuinfod --check-config && systemctl reload gpuinfod")
        wait_until(lambda: problem_codes() == ["too_few_gpus"], SECONDS)
        CONFIG.write_text("[health]\nexpect = nine\n")
        sh("systemctl reload gpuinfod")
        wait_until(lambda: problem_codes() == ["too_few_gpus", "config_invalid"], SECONDS)
    finally:
        CONFIG.unlink()


def test_the_unit_sees_whose_a_process_is(simulate):
    """KFD's folder is simulated. The process, its cgroup and /proc are real."""
    processes = Processes(simulate())
    for name in "self", "1":
        shutil.rmtree(processes.proc / name)
    sh("systemd-run --unit training --uid 65534 --service-type exec sleep 600")
    try:
        processes.adopt(int(show("MainPID", "training")), {2: 1 << 30})
        [process] = json.loads(sh("gpuinfo-cli ps --json", user=4242))["processes"]
        job = {"kind": "systemd", "id": "training.service"}
        assert (process["name"], process["user"], process["job"]) == ("sleep", "nobody", job)
        sh("mount -o remount,hidepid=2 /proc")
        [hidden] = json.loads(sh("gpuinfo-cli ps --json", user=4242))["processes"]
        assert hidden == {key: process[key] for key in ("pid", "gpus")}
        assert json.loads(sh("gpuinfo-cli ps --json"))["processes"] == [process]
    finally:
        sh("mount -o remount,hidepid=0 /proc; systemctl stop training")


def test_a_hung_probe_does_not_hold_up_a_stop(simulate):
    node = simulate(KFDSIM_FAULTS=RUNTIME_HANGS)
    (probe,) = wait_until(node.runtime_starts, SECONDS)
    sh("systemctl stop gpuinfod")
    assert show("Result") == "success"
    assert not Path(f"/proc/{probe}").exists()


def test_the_watchdog_replaces_a_frozen_daemon_and_spares_a_live_exporter(simulate):
    simulate()
    scrape()
    exporter = show("MainPID", "gpuinfo-exporter")
    os.kill(int(show("MainPID")), signal.SIGSTOP)
    assert len(call("query")["gpus"]) == 8
    assert "Watchdog timeout" in sh("journalctl -o cat -u gpuinfod")
    assert show("MainPID", "gpuinfo-exporter") == exporter
    assert show("NRestarts", "gpuinfo-exporter") == "0"


def test_an_upgrade_refuses_nobody(simulate):
    simulate()
    scrape()
    before = {unit: show("InvocationID", unit) for unit in [*UNITS, "gpuinfo-exporter.service"]}
    with client_that_must_not_fail():
        sh("dpkg -i /debs/gpuinfod_*.deb /debs/gpuinfo-exporter_*.deb")
    restarted = {unit for unit in before if show("InvocationID", unit) != before[unit]}
    assert restarted == {"gpuinfod.service", "gpuinfo-exporter.service"}
    assert "gfx90a" in scrape()


@pytest.mark.skipif(not Path("/released-debs").exists(), reason="RELEASED_DEBS was not set")
def test_an_upgrade_from_the_last_release_forgets_no_lost_gpu(simulate):
    packages = "gpuinfod", "gpuinfo-cli", "gpuinfo-exporter", "libgpuinfo0"

    def install(folder):
        sh(f"dpkg --force-confold -i {' '.join(f'{folder}/{name}_*.deb' for name in packages)}")
        version = call("stats")["version"]
        assert sh("dpkg-query -Wf '${Version}' libgpuinfo0") == version
        return version

    released = install("/released-debs")
    node = simulate()
    assert call("health")["healthy"]
    assert sh("list-gpus").split() == ["gfx90a"] * 8
    sh("gpuinfo-cli query --json >/tmp/saved.json")
    node.remove_card(7)
    wait_until(lambda: problem_codes() == ["gpu_lost"], SECONDS)
    assert install("/debs") != released
    assert sh("list-gpus").split() == ["gfx90a"] * 7
    assert problem_codes() == ["gpu_lost"] and call("health")["healthy"] is False
    reopened = json.loads(sh("gpuinfo-cli query --json --from /tmp/saved.json"))
    assert reopened == json.loads(Path("/tmp/saved.json").read_text())


def test_purge_and_install_on_a_running_system():
    sh(f"dpkg --purge gpuinfod gpuinfo-exporter; userdel gpuinfo; rm -f {SOCKET}.seen")
    assert sh("systemctl list-units --no-legend --state=active,failed 'gpuinfo*'") == ""
    assert not SOCKET.exists() and not HISTORY.parent.exists()
    sh("dpkg -i /debs/gpuinfod_*.deb /debs/gpuinfo-exporter_*.deb")
    assert sh(f"systemctl is-active {' '.join(UNITS)}").split() == ["active"] * 3
    assert problem_codes() == ["no_gpu"]
    assert "gpuinfo_" in scrape()
