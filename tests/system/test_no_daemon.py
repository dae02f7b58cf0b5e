"""Commands on a node where no daemon runs, which start a private one."""

import json
import os
from pathlib import Path
import re
import shutil
import signal
import socket
import subprocess

import pytest

from codeobj.craft import FIXTURES
from harness.bare import Bare
from harness.limits import USERS, needs_root
from harness.process import TIMEOUT, children, cli, run, wait_until
from harness.rocminfo import gpu_agents
from harness.tmux import Terminal
from sim.node import RUNTIME_CRASHES, RUNTIME_HANGS, built, no_permission, outside_cgroup
from sim.processes import GIB, Processes, slurm

NEED_RUNTIME = [
    "query",
    "query --long",
    "query --csv --where vram_gib>=8",
    "arch --features",
    "topology",
    "match gfx90a",
    f"check --xnack 1 {FIXTURES}/v4-gfx90a.hsaco",
    "pick --count 2 --free",
    "status --mine",
    "status --fields index,target_id",
    "status --where xnack=false",
    "export slurm-gres",
]
NEED_NO_RUNTIME = ["status", "status --where numa_node=1 --fields index,power_watts", "ps"]
NEED_MEMORY = [
    "health",
    "watch",
    "events",
    "events --follow",
    "jobs",
    "clear",
    "export nfd",
    "export prometheus",
    "export slurm-gres --follow",
]


@pytest.fixture
def bare(lab):
    return Bare(lab.boot("mi210-x8"))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def start(lab, bare, *args, **options):
    command = subprocess.Popen(
        [built("gpuinfo-cli"), *args],
        env=bare.env(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )
    lab.enter_context(command)
    lab.callback(command.kill)
    return command


def start_hanging(lab, bare, *args):
    """Returns the command, and the PIDs of its daemon and of the probe."""
    bare.node.inject(RUNTIME_HANGS)
    command = start(lab, bare, *args)
    return command, wait_until(bare.node.runtime_starts) + children(command.pid)


def test_answers_are_the_daemons(lab, bare):
    Processes(bare.node).start({0: GIB, 3: GIB}, slurm(42))
    daemon = lab.start(bare.node)
    daemon.call("query")
    for command in NEED_RUNTIME + NEED_NO_RUNTIME:
        before = len(bare.node.runtime_starts())
        ours, theirs = bare.cli(*command.split()), daemon.cli(*command.split())
        assert ours.stdout and (ours.stdout, ours.stderr) == (theirs.stdout, ""), command
        assert len(bare.node.runtime_starts()) - before == (command in NEED_RUNTIME), command


@pytest.mark.parametrize("command", NEED_MEMORY)
def test_what_needs_the_past_says_how_to_start_the_daemon(bare, command):
    (bare.node.root / "run/systemd").mkdir()
    result = bare.cli(*command.split(), status=3)
    assert not result.stdout and "gpuinfod &" in result.stderr and "systemctl" not in result.stderr
    (bare.node.root / "run/systemd/system").mkdir()
    assert "systemctl start gpuinfod" in bare.cli(*command.split(), status=3).stderr


def test_the_advice_for_any_user_works(lab, bare):
    (bare.node.root / "run/systemd").mkdir()
    advice = re.search(r"as any user: (.*?&)", bare.cli("health", status=3).stderr)[1]
    env = bare.env(HOME=str(lab.folder()))
    env["PATH"] += f":{built('gpuinfod').parent}"
    script = f"""{advice}
        trap 'kill $!; wait' EXIT
        until [ -S "$GPUINFO_SOCKET" ] && gpuinfo-cli health --json; do sleep 0.05; done"""
    assert json.loads(run("bash", "-c", script, env=env).stdout)["healthy"] is True


def test_it_never_says_healthy(bare):
    saved = bare.cli("query", "--json").stdout
    assert "healthy" not in json.loads(saved) and json.loads(saved)["problems"] == []
    assert "no verdict" in cli("health", "--from", "-", input=saved, status=3).stderr
    bare.node.set_sensor(0, "ras/umc_err_count", "ue: 1\nce: 0")
    assert bare.cli_json("query")["healthy"] is False
    bare.cli("pick", "--count", "8", status=1)
    assert bare.cli("export", "nfd", status=3).stdout == ""


def test_a_named_socket_never_falls_back(bare):
    for path in "/run/gpuinfo/gpuinfo.sock", str(bare.node.root / "missing"):
        assert path in bare.cli("arch", "--socket", path, status=3).stderr
        assert path in bare.cli("arch", env={"GPUINFO_SOCKET": path}, status=3).stderr
    assert bare.node.runtime_starts() == []
    assert bare.cli("arch", env={"GPUINFO_SOCKET": ""}).stdout == "gfx90a\n" * 8


def test_a_stale_or_forbidden_socket_never_falls_back(bare):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(bare.socket))
    assert "Connection refused" in bare.cli("arch", status=3).stderr
    forbidden = no_permission("/run/gpuinfo/gpuinfo.sock")
    assert "permissions" in bare.cli("arch", faults=forbidden, status=3).stderr
    assert bare.node.runtime_starts() == []


def test_the_nodes_daemon_is_used_and_then_waited_for(lab, bare):
    daemon = lab.start(bare.node)
    bare.socket.symlink_to(daemon.socket)
    assert bare.cli_json("query")["healthy"] is True
    command = start(lab, bare, "status", "--interval", "0.05", "--json")
    assert json.loads(command.stdout.readline())["instance"] == daemon.call("stats")["instance"]
    bare.socket.unlink()
    assert "trying again" in command.stderr.readline()
    assert children(command.pid) == []


def test_a_stream_keeps_one_daemon(lab, bare):
    command = start(lab, bare, "status", "--interval", "0.05", "--json")
    assert len({json.loads(command.stdout.readline())["instance"] for _ in range(4)}) == 1


def test_top(lab, bare):
    Processes(bare.node).start({2: GIB}, name="trainer")
    # A shell reports the status, because tmux now and then misses the end of a pane's process.
    shell = "sh", "-c", '"$0" top --interval 0.1; echo status $?; read _'
    terminal = Terminal(lab, bare.env(), *shell, built("gpuinfo-cli"))
    terminal.shows("health unknown", "8 x AMD Instinct MI210", "trainer", without="healthy")
    (top,) = children(int(terminal.ask("#{pane_pid}")))
    (daemon,) = children(top)
    bare.node.set_ras_events(0, fatal=1)
    terminal.shows("UNHEALTHY", "ras_fatal")
    terminal.press("q")
    terminal.shows("status 0$")
    assert not is_running(daemon) and len(bare.node.runtime_starts()) == 1


VIEWS = [
    {},
    {"ROCR_VISIBLE_DEVICES": "1"},
    {"ROCR_VISIBLE_DEVICES": "2,0", "HSA_XNACK": "1"},
    {"HSA_OVERRIDE_GFX_VERSION": "9.0.8"},
    {"HSA_OVERRIDE_GFX_VERSION_3": "9.0.8"},
]


@pytest.mark.parametrize("machine", ["mi210-x8", "gfx90a-cpx"])
@pytest.mark.parametrize("confinement", ["cgroup", "missing", "both"])
def test_container_with_some_render_nodes(lab, runtime, machine, confinement):
    bare = Bare(lab.boot(machine, runtime))
    given = [2, 5, 6]
    others = [gpu for index, gpu in enumerate(bare.node.gpus) if index not in given]
    faults = outside_cgroup(*others) if confinement != "missing" else []
    for gpu in others if confinement != "cgroup" else []:
        (bare.node.root / gpu.render_node.lstrip("/")).unlink()
    for view in VIEWS if machine == "mi210-x8" else VIEWS[1:2]:
        agents = gpu_agents(bare.env(faults, **view))
        real = [agent["ISA Info"]["ISA 1"]["Name"].partition("--")[2] for agent in agents]
        ours = bare.cli("arch", "--features", env=view, faults=faults)
        assert (ours.stdout.split(), ours.stderr) == (real, ""), view
    inventory = bare.cli_json("query", faults=faults)
    assert [gpu["index"] for gpu in inventory["gpus"] if gpu["usable"]] == given
    assert "healthy" not in inventory
    assert [p["code"] for p in inventory["problems"]] == ["render_node_unavailable"]
    assert bare.cli("pick", "--count", "3", faults=faults).stdout == "0,1,2\n"


def test_tables_leave_out_what_a_cgroup_hides(bare):
    gpus = bare.node.gpus
    for command in "query", "status":
        rows = bare.cli(command, faults=outside_cgroup(*gpus[:6])).stdout.splitlines()[1:]
        assert [row.split()[0] for row in rows] == ["6", "7"]
        result = bare.cli(command, faults=outside_cgroup(*gpus))
        assert not result.stdout and "this container or job" in result.stderr


@pytest.mark.parametrize("device", ["/dev/kfd", "/dev/dri/*"])
def test_user_outside_the_group(bare, device):
    faults = no_permission(device)
    assert "add this user to the group" in bare.cli("arch", faults=faults, status=3).stderr
    assert len(bare.cli_json("status", faults=faults)["gpus"]) == 8


def install(lab, *names):
    folder = lab.folder()
    for name in names:
        shutil.copy(built(name), folder)
    return folder


@needs_root
def test_unprivileged_user_leaves_no_file(lab, bare):
    programs, home = install(lab, "gpuinfo-cli", "gpuinfod", "tests/sim/kfdsim.so"), lab.folder()
    os.chown(home, USERS[0], USERS[0])
    bare.socket.parent.chmod(0o777)
    env = bare.env(**dict.fromkeys(["HOME", "TMPDIR", "STATE_DIRECTORY"], str(home)))
    env["LD_PRELOAD"] = env["LD_PRELOAD"].replace(str(built("tests/sim")), str(programs))
    options = {"env": env, "cwd": home, "user": USERS[0], "group": USERS[0], "extra_groups": []}
    assert run(programs / "gpuinfo-cli", "arch", **options).stdout == "gfx90a\n" * 8
    assert "40/300 W" in run(programs / "gpuinfo-cli", "status", **options).stdout
    bare.node.inject(RUNTIME_CRASHES)
    dumping = "sh", "-c", 'ulimit -c "$(ulimit -Hc)"; exec "$0" arch', programs / "gpuinfo-cli"
    assert "crashed" in run(*dumping, status=3, **options).stderr
    assert [*home.iterdir(), *bare.socket.parent.iterdir()] == []


def test_gpuinfod_is_missing_or_broken(lab, bare):
    folder = install(lab, "gpuinfo-cli")
    error = run(folder / "gpuinfo-cli", "query", env=bare.env(), status=3).stderr
    assert f"cannot run {folder}/gpuinfod" in error and "install gpuinfod" in error
    (folder / "gpuinfod").symlink_to(shutil.which("false"))
    assert "has ended" in run(folder / "gpuinfo-cli", "query", env=bare.env(), status=3).stderr


def test_it_does_not_speak_for_the_callers_unit(bare):
    path = str(bare.node.root / "notify")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(path)
        bare.cli("arch", env={"NOTIFY_SOCKET": path})
        with pytest.raises(BlockingIOError):
            systemd.recv(100, socket.MSG_DONTWAIT)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_nothing_outlives_a_command_that_is_killed(lab, bare, number):
    command, pids = start_hanging(lab, bare, "arch")
    assert len(pids) == 2
    command.send_signal(number)
    wait_until(lambda: not any(map(is_running, pids)))


def test_nothing_is_left_when_the_command_has_returned(lab, bare):
    command, pids = start_hanging(lab, bare, "arch")
    bare.node.withdraw(RUNTIME_HANGS)
    assert command.communicate(timeout=TIMEOUT) == ("gfx90a\n" * 8, "")
    assert [pid for pid in pids if Path(f"/proc/{pid}").exists()] == []


def test_a_hanging_runtime_meets_the_commands_timeout(bare):
    result = bare.cli("arch", "--timeout", "1", faults=[RUNTIME_HANGS], status=3)
    assert "did not answer in time" in result.stderr
    assert not any(map(is_running, bare.node.runtime_starts()))
    assert len(bare.cli_json("status", faults=[RUNTIME_HANGS])["gpus"]) == 8


def test_a_hanging_sensor_holds_up_nothing(bare):
    faults = [bare.node.sensor_fault(1, "gpu_busy_percent")]
    gpus = bare.cli_json("status", faults=faults)["gpus"]
    assert len(gpus) == 8 and not gpus[1]["responding"]


def test_private_daemon_has_the_probes_deadline_and_no_history(lab, bare):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        argv = built("gpuinfod"), "--private", "--probe-timeout", "0.2"
        daemon = subprocess.Popen(argv, stdin=theirs, env=bare.env([RUNTIME_HANGS]))
        lab.callback(daemon.kill)
        ours.settimeout(TIMEOUT)
        with ours.makefile("rw") as stream:
            for method in "arch", "events", "jobs", "clear":
                print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method}), file=stream)
                stream.flush()
                message = json.loads(stream.readline())["error"]["message"]
                assert ("the runtime hung" if method == "arch" else "no history") in message
    assert daemon.wait(TIMEOUT) == 0


@pytest.mark.parametrize("option", ["--private", "--no-runtime"])
def test_private_options_alone_are_bad_usage(bare, option):
    argv = built("gpuinfod"), option, "--socket", bare.socket
    assert "needs" in run(*argv, env=bare.env(), status=2).stderr
