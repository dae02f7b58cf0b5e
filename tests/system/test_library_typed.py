"""The typed calls and the getters of libgpuinfo, beside the JSON that they stand for."""

from datetime import datetime
import errno
import json
import os

import pytest

from harness.health import QUICK, becomes, start_healthy
from harness.library import Running, compile_program, reply, serve_fake
from harness.process import SOURCE, cli, run, wait_until
from sim.hardware import Nic
from sim.processes import GIB, Processes, slurm

# These numbers are part of the ABI.
UNKNOWN, NO, YES = range(3)
SEVERITIES = {None: 0, "warning": 1, "error": 2}
LINK_TYPES = {"xgmi": 1, "pcie": 2, "other": 3}
RELAXED, FREE, FRESH, MINE = 2, 4, 8, 16
CHANGED_INVENTORY, CHANGED_HEALTH = 1, 2


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = SOURCE / "tests/system/library-typed.c"
    return compile_program(source, tmp_path_factory.mktemp("typed"), "-ljansson")


@pytest.fixture
def call(program):
    """Gives what the getters read from the reply, or the error's number and words."""

    def call(env, method, **arguments):
        pairs = [f"{name}={value}" for name, value in arguments.items()]
        result = run(program, method, *pairs, env=env, status=None)
        if result.returncode == 0:
            return json.loads(result.stdout)
        code, _, words = result.stdout.partition(" ")
        return -int(code), words

    return call


def only(record, keys):
    return {key: record[key] for key in keys.split() if key in record}


def seconds(time):
    return int(datetime.fromisoformat(time).timestamp())


def typed(record):
    """A problem, an event or a job as the getters give it."""
    record = {key: value for key, value in record.items() if key != "pci_addresses" and value != []}
    times = {key: seconds(time) for key, time in only(record, "since time started ended").items()}
    return record | times | {"severity": SEVERITIES[record.get("severity")]}


def test_version(served, call):
    assert call(served("mi210").env(), "version") == cli("--version").stdout.split()[-1]


def test_lengths_tell_an_empty_list_from_none(served, call):
    env = served("mi210-x8").env()
    for path, length in ("gpus", 8), ("gpus.0.isas.0.grid_max_dim", 3), ("problems", 0):
        assert call(env, "query", path=path)["length"] == length
    for path in "hostname", "gpus.8.isas", "nothing":
        assert "length" not in call(env, "query", path=path)


def test_verdicts(served, call):
    daemon = served("mi210-x8")
    for targets, verdict in ("gfx90a", YES), ("gfx942", NO):
        found = call(daemon.env(), "match", targets=targets)
        assert [found["verdict"]] + [gpu["verdict"] for gpu in found["gpus"]] == [verdict] * 9
    assert call(daemon.env(), "query")["verdict"] == UNKNOWN


@pytest.mark.parametrize(
    "healthy", [b"", b',"healthy":null', b',"healthy":1', b',"healthy":"true"']
)
def test_only_true_is_healthy(lab, call, healthy):
    env = serve_fake(lab, [reply(1, b'"result":{"problems":[]%s}' % healthy)])
    assert call(env, "health")["healthy"] == UNKNOWN


def test_health(served, call):
    daemon = served("mi210-x8")
    assert only(call(daemon.env(), "health"), "healthy problems") == {"healthy": YES}
    found = call(daemon.env(), "health", expect=9)
    assert found["healthy"] == NO
    assert [only(problem, "code severity") for problem in found["problems"]] == [
        {"code": "too_few_gpus", "severity": SEVERITIES["error"]}
    ]


@pytest.mark.parametrize("machine", ["mi210-x8", "gfx90a-cpx"])
def test_links(served, call, machine):
    links = served(machine).call("topology")["links"]
    kinds = {kind["symbol"]: kind for kind in links["kinds"]}
    for start, end in (0, 1), (0, 7), (7, 2), (3, 3), (0, 999), (999, 0):
        kind = kinds.get("".join(links["matrix"][start : start + 1])[end : end + 1])
        expected = {"type": LINK_TYPES[kind["type"]] if kind else 0}
        found = call(served(machine).env(), "topology", **{"from": start, "to": end})
        assert found["link"] == expected | only(kind or {}, "weight bandwidth_mb_s")
        assert bool(kind) == (start != end and 999 not in (start, end))


def test_identity_firmware_and_nics(lab, call):
    node = lab.boot("mi210")
    node.machine.nics += [Nic(f"mlx5_{n}", f"0000:1{n}:00.0") for n in range(2)]
    node.sync()
    daemon = lab.start(node)
    (gpu,), (found,) = daemon.call("query")["gpus"], call(daemon.env(), "query")["gpus"]
    for key in "serial_number", "part_number", "virtual_function":
        assert found[key] == gpu[key]
    assert (found["smc"], found["nearest_nics"]) == ("0x00443f00", ["mlx5_0", "mlx5_1"])


def test_status(lab, call):
    daemon = lab.start("mi210-x8")
    assert len(call(daemon.env(), "status")["gpus"]) == 8
    daemon.node.set_sensor(2, "hwmon/power1_average", 99_500_000)
    daemon.node.set_metrics(2, indep_throttle_status=1 << 34)
    found = call(daemon.env(), "status", flags=FRESH, where="index=2", path="gpus.0.power_watts")
    assert found["real"] == 99.5
    assert found["gpus"] == [
        {
            "index": 2,
            "verdict": UNKNOWN,
            "responding": True,
            "busy_percent": 5,
            "memory_used_bytes": 12 << 20,
            "memory_total_bytes": 65520 << 20,
            "power_watts": 99.5,
            "energy_joules": 1002,
            "junction": 48,
            "mclk": 1_600_000_000,
            "thermal": True,
            "temperatures": 3,
        }
    ]
    env = daemon.env(ROCR_VISIBLE_DEVICES="1,4")
    assert len(call(env, "status")["gpus"]) == 8
    assert [gpu["index"] for gpu in call(env, "status", flags=MINE)["gpus"]] == [1, 4]


def test_processes_jobs_and_free_gpus(lab, call):
    node = lab.boot("mi210-x8")
    processes = Processes(node)
    first = processes.start({0: GIB, 1: 2 * GIB}, slurm(42), name="train", uid=0)
    second = processes.start({2: GIB}, slurm(43))
    daemon = lab.start(node, *QUICK)
    env = daemon.env()

    def listed(method, key, **arguments):
        return [item[key] for item in call(env, method, **arguments).get(method, [])]

    process = call(env, "processes")["processes"][0]
    assert [(gpu["index"], gpu["vram_bytes"]) for gpu in process.pop("gpus")] == [
        (0, GIB),
        (1, 2 * GIB),
    ]
    job = {"kind": "slurm", "id": "42"}
    assert process == {"pid": first, "uid": 0, "name": "train", "user": "root", "job": job}
    assert listed("processes", "pid", gpu=1) == listed("processes", "pid", job=42) == [first]
    assert listed("processes", "pid", gpu="0000:03:00.0") == [second]
    wait_until(lambda: len(listed("jobs", "id")) == 2)
    assert len(call(env, "pick", count=6)["gpus"]) == 6
    assert call(env, "pick", count=6, flags=FREE)["length"] == 0
    assert [gpu["index"] for gpu in call(env, "pick", count=5, flags=FREE)["gpus"]] == [
        3,
        4,
        5,
        6,
        7,
    ]

    assert "ended" not in call(env, "jobs", id=42)["jobs"][0]
    processes.end(first)
    wait_until(lambda: "ended" in call(env, "jobs", id=42)["jobs"][0])
    (found,) = call(env, "jobs", id=42, since="1h")["jobs"]
    (job,) = [job for job in daemon.call("jobs")["jobs"] if job["id"] == "42"]
    assert [gpu["index"] for gpu in found.pop("gpus")] == [0, 1]
    assert found == only(typed(job), "kind id started ended")
    assert len(listed("jobs", "id", limit=1)) == 1
    assert listed("jobs", "id", gpu=2) == ["43"]


def test_a_flag_for_another_call_is_refused(served, call):
    env = served("mi210").env()
    for method, flags in ("match", FREE), ("pick", MINE), ("status", RELAXED), ("status", 1 << 20):
        code, words = call(env, method, flags=flags, targets="gfx90a", count=1)
        assert code == errno.EINVAL and "flags" in words


def test_subscription_outlasts_a_timeout_and_says_what_changed(lab, program):
    daemon = lab.start("mi210-x8")
    client = Running(lab, program, "subscribe", env=daemon.env())
    first = json.loads(client.next_line())
    assert (first["healthy"], first["changes"]) == (YES, 0)
    assert int(client.next_line()) == -errno.ETIMEDOUT
    daemon.node.remove_card(0)
    assert json.loads(client.next_line())["changes"] == CHANGED_INVENTORY | CHANGED_HEALTH


@pytest.fixture
def damaged(lab):
    """A node on which GPUs 2 and 5 have had uncorrectable errors, in that order."""
    daemon = start_healthy(lab)
    for count, card in enumerate([2, 5], 1):
        daemon.node.set_sensor(card, "ras/umc_err_count", "ue: 1\nce: 0")
        becomes(daemon, 1, *["error ecc_errors_rose"] * count)
    return daemon


def test_problems_and_clearing_them(damaged, call):
    env, problems = damaged.env(), list(map(typed, damaged.call("health")["problems"]))
    assert sorted(problem["gpus"] for problem in problems) == [[2], [5]] and "since" in problems[0]
    for method in "health", "query":
        assert only(call(env, method), "healthy problems") == {"healthy": NO, "problems": problems}
    assert "problems" not in call(env, "clear", code="gpu_lost")
    assert call(env, "clear", code="too_hot")[0] == errno.EINVAL
    assert call(env, "clear", gpu=problems[1]["gpus"][0])["problems"] == problems[1:]
    assert call(env, "clear", gpu=problems[0]["pci_address"])["problems"] == problems[:1]
    assert call(env, "health")["healthy"] == YES


def test_events(damaged, call):
    damaged.call("clear", gpus=[2])
    env, events = damaged.env(), list(map(typed, damaged.call("events")["events"]))
    began, other, cleared = events[-3:]
    assert only(cleared, "kind uid") == {"kind": "problem_cleared", "uid": os.geteuid()}
    assert call(env, "events")["events"] == call(env, "events", since="1h")["events"] == events
    assert call(env, "events", gpu=2)["events"] == [began, cleared]
    assert call(env, "events", gpu=other["pci_address"])["events"] == [other]
    assert call(env, "events", after=began["id"])["events"] == [other, cleared]
    assert call(env, "events", limit=1)["events"] == [cleared]
    assert call(env, "events", since="soon")[0] == errno.EINVAL


def test_clear_refused_to_this_user(lab, call):
    env = serve_fake(lab, [reply(1, b'"error":{"code":-32003,"message":"only root"}')])
    assert call(env, "clear") == (errno.EPERM, "only root\n")


def test_clear_is_not_repeated(lab, call):
    answer = [lambda id: reply(id, b'"result":{"cleared":[]}')]
    env = serve_fake(lab, [], [], answer)
    code, words = call(env, "clear")
    assert code == errno.ECONNRESET and "whether it had cleared" in words
    # The second hang-up is left for this call, which does try again.
    assert call(env, "health")["healthy"] == UNKNOWN


@pytest.mark.parametrize("argument", ["gpu", "code"])
def test_an_empty_list_clears_nothing(served, call, argument):
    code, words = call(served("mi210").env(), "clear", **{argument: ""})
    assert code == errno.EINVAL and "empty" in words
