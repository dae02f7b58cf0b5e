"""The commands that show what goes on: events, clear, health, status, ps, jobs and pick."""

import csv
from datetime import datetime, timezone
import json
import os
import shutil
import subprocess

import pytest

from harness.health import QUICK
from harness.process import cli, run, wait_until
from sim.node import built
from sim.processes import GIB, Processes, docker, slurm

NOBODY = 65534

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def rows(text):
    return list(csv.DictReader(text.splitlines()))


def words(text):
    return [line.split() for line in text.splitlines()]


def start_cli(lab, daemon, *args):
    """Returns a function that gives the whole lines that the command has printed so far."""
    path = lab.folder() / "out"
    with path.open("w") as out:
        command = [built("gpuinfo-cli"), *args]
        process = lab.enter_context(subprocess.Popen(command, env=daemon.env(), stdout=out))
    lab.callback(process.kill)
    return lambda: path.read_text().split("\n")[:-1]


def damage(daemon, *cards):
    for card in cards:
        daemon.node.set_sensor(card, "ras/umc_err_count", "ue: 7\nce: 0")
    wait_until(lambda: set(cards) <= set(damaged(daemon)))


def damaged(daemon):
    problems = daemon.call("health")["problems"]
    return sorted(gpu for p in problems if p["code"].startswith("ecc_errors") for gpu in p["gpus"])


@pytest.fixture
def daemon(lab):
    daemon = lab.start("mi210-x8", *QUICK)
    daemon.cli("health")
    return daemon


def test_events_in_each_form(daemon):
    damage(daemon, 2)
    events = daemon.call("events")["events"]
    assert daemon.cli_json("events")["events"] == events
    table = rows(daemon.cli("events", "--csv").stdout)
    assert [(row["time"], row["kind"]) for row in table] == [(e["time"], e["kind"]) for e in events]
    lines, last = daemon.cli("events", env={"TZ": "XYZ-2"}).stdout.splitlines(), events[-1]
    time, rest = lines[-1].split(" ", 1)
    assert len(lines) == len(events) and time.endswith("+0200")
    assert datetime.fromisoformat(time) == datetime.fromisoformat(last["time"])
    assert rest == f"problem_began error {last['code']} on GPU 2: {last['message']}"


def test_events_of_one_gpu_or_time(daemon):
    damage(daemon, 2, 5)

    def addresses(*args, **options):
        return [e.get("pci_address") for e in daemon.cli_json("events", *args, **options)["events"]]

    address = daemon.node.machine.cards[5].address
    assert set(addresses("--gpu", "5")) == set(addresses("--gpu", address.upper())) == {address}
    assert addresses("--since", "1h") == addresses() and addresses("--since", "2999-01-01") == []
    assert addresses("--limit", "1") == addresses()[-1:]
    # A time without an offset is in the caller's zone, not the daemon's.
    now = datetime.now(timezone.utc).strftime("%F %T")
    assert addresses("--since", now, env={"TZ": "XYZ-2"}) == addresses()
    assert addresses("--since", now, env={"TZ": "XYZ+2"}) == []


def test_following_gives_each_event_once_across_a_restart(lab, daemon):
    damage(daemon, 0)
    as_json = start_cli(lab, daemon, "events", "--follow", "--json")
    as_csv = start_cli(lab, daemon, "events", "--follow", "--csv", "--gpu", "4")
    wait_until(lambda: as_json() and as_csv())
    damage(daemon, 1)
    daemon.cli("clear", "--gpu", "1")
    wait_until(lambda: "problem_cleared" in as_json()[-1])
    daemon.stop()
    daemon = lab.start(daemon.node, *QUICK)
    damage(daemon, 4)
    wait_until(lambda: list(map(json.loads, as_json())) == daemon.call("events")["events"])
    wait_until(lambda: len(as_csv()) > 1)
    assert [(r["kind"], r["gpus"]) for r in csv.DictReader(as_csv())] == [("problem_began", "4")]


def test_clear_takes_gpus_and_codes(daemon):
    damage(daemon, 0, 1, 2, 3, 4)
    code = daemon.call("health")["problems"][0]["code"]
    result = daemon.cli("clear", "gpu_lost")
    assert result.stdout == "" and "nothing to clear" in result.stderr
    assert daemon.cli("clear", "--gpu", "0-1").stdout.startswith(f"cleared error: {code}: ")
    assert damaged(daemon) == [2, 3, 4]
    address = daemon.node.machine.cards[3].address
    [cleared] = daemon.cli_json("clear", "--gpu", address, code.upper())["cleared"]
    assert cleared["gpus"] == [3] and damaged(daemon) == [2, 4]
    assert "too_hot" in daemon.cli("clear", "too_hot", status=2).stderr
    assert {row["code"] for row in rows(daemon.cli("clear", "--csv").stdout)} == {code}
    daemon.cli("health")
    assert (
        f"problem_cleared error {code} on GPU 3 (by uid {os.geteuid()}): "
        in daemon.cli("events").stdout
    )


def as_nobody(lab, daemon, *args, **options):
    program = shutil.copy(built("gpuinfo-cli"), lab.folder())
    return run(program, *args, "--socket", daemon.socket, user=NOBODY, **options)


@needs_root
def test_clear_is_refused_to_other_users(lab, daemon):
    damage(daemon, 0)
    assert "root" in as_nobody(lab, daemon, "clear", status=1).stderr
    assert damaged(daemon) == [0]


def test_health_of_a_saved_inventory_is_that_of_its_moment(daemon):
    healthy = daemon.cli("query", "--json").stdout
    damage(daemon, 2)
    sick = daemon.cli("query", "--json").stdout
    cli("health", "--from=-", input=healthy)
    live = daemon.cli("health", status=1).stdout
    assert cli("health", "--from=-", input=sick, status=1).stdout == live
    other = json.loads(healthy) | {"hostname": "other"}
    no_verdict = json.dumps({key: value for key, value in other.items() if key != "healthy"})
    result = cli("health", "--from=-", input=no_verdict, status=3)
    assert result.stdout == "" and "verdict" in result.stderr
    cli("health", "--from=-", input=f"{no_verdict}\n{sick}", status=1)


def test_status_of_my_gpus(served):
    daemon = served("mi210-x8")

    def mine(mask, *args, **options):
        env = {"ROCR_VISIBLE_DEVICES": mask}
        return daemon.cli("status", *args, "--csv", "--fields=index", env=env, **options).stdout

    assert mine("2,5", "--mine").split() == ["index", "2", "5"]
    assert mine("9", "--mine", status=1).split() == ["index"]
    assert len(mine("2,5").split()) == 9


def test_status_as_a_stream_outlasts_a_restart(lab):
    daemon = lab.start("mi210")
    stream = ["status", "--interval", "0.05"]
    as_csv = start_cli(lab, daemon, *stream, "--csv", "--fields", "index,busy_percent")
    as_json, as_text = start_cli(lab, daemon, *stream, "--json"), start_cli(lab, daemon, *stream)
    wait_until(lambda: as_csv() and as_json() and as_text())
    daemon.stop()
    daemon.node.set_sensor(0, "gpu_busy_percent", 77)
    lab.start(daemon.node)
    wait_until(lambda: as_csv()[-1].endswith("Z,0,77") and "77%" in "".join(as_text()))
    wait_until(lambda: json.loads(as_json()[-1])["gpus"][0].get("busy_percent") == 77)
    assert as_csv()[0] == "time,index,busy_percent" and as_csv().count(as_csv()[0]) == 1
    times = json.loads(as_json()[0])["time"], as_text()[0], as_csv()[1].split(",")[0]
    assert all(datetime.fromisoformat(time) <= datetime.now(timezone.utc) for time in times)


def test_a_stream_needs_a_daemon_at_the_start(tmp_path):
    for command in "status --interval 1", "events --follow":
        cli(*command.split(), "--socket", tmp_path / "none", status=3)


@pytest.fixture
def processes(lab):
    return Processes(lab.boot("mi210-x8"))


def test_ps(lab, processes):
    daemon = lab.start(processes.node)
    assert daemon.cli("ps").stdout == ""
    train = processes.start({0: 3 * GIB, 3: GIB // 2}, slurm(42), name="train", uid=0)
    other = processes.start({3: GIB}, docker("ab" * 32), name="a\x1b[2J,\n", uid=54321)
    processes.set_occupancy(train, 0, 30)
    assert words(daemon.cli("ps").stdout) == [
        "GPU PID USER VRAM CUS NAME JOB".split(),
        f"0 {train} root 3.0 GiB 30 train slurm 42".split(),
        f"3 {train} root 512 MiB 0 train slurm 42".split(),
        rf"3 {other} 54321 1.0 GiB 0 a\x1b[2J,\x0a docker {'ab' * 6}".split(),
    ]
    assert daemon.cli_json("ps")["processes"] == daemon.call("processes")["processes"]
    table = rows(daemon.cli("ps", "--csv").stdout)
    assert [(row["index"], row["job.id"]) for row in table[1:]] == [("3", "42"), ("3", "ab" * 32)]
    assert [p["pid"] for p in daemon.cli_json("ps", "--gpu", "0")["processes"]] == [train]
    assert [p["pid"] for p in daemon.cli_json("ps", "--job", "ab" * 6)["processes"]] == [other]


@pytest.mark.parametrize("form", [[], ["--json"], ["--csv"]])
def test_ps_says_whether_a_job_has_a_process(lab, processes, form):
    daemon, pid = lab.start(processes.node), processes.start({0: GIB}, slurm(42))
    daemon.cli("ps", "--job", "42", *form)
    daemon.cli("ps", "--job", "4", *form, status=1)
    processes.end(pid)
    daemon.cli("ps", "--job", "42", *form, status=1)
    daemon.cli("ps", *form)


@needs_root
def test_ps_says_that_owners_are_hidden(lab, processes):
    processes.mount_proc("rw,hidepid=invisible")
    pid = processes.start({0: GIB}, slurm(42), name="secret", uid=1000)
    daemon = lab.start(processes.node)
    as_nobody(lab, daemon, "ps", "--job", "42", status=3)
    result = as_nobody(lab, daemon, "ps")
    assert words(result.stdout)[1][:2] == ["0", str(pid)] and "secret" not in result.stdout
    assert "hidden" in result.stderr


def test_jobs(lab, processes):
    processes.node.set_sensor(1, "gpu_busy_percent", 80)
    daemon = lab.start(processes.node, *QUICK)
    assert daemon.cli("jobs").stdout == ""
    assert "no such job" in daemon.cli("jobs", "42", status=1).stderr
    pid = processes.start({1: 3 * GIB, 2: GIB}, slurm(42), uid=0)
    processes.start({2: GIB}, slurm(43), uid=0)

    def recorded():
        return [job for job in daemon.call("jobs")["jobs"] if job["id"] == "42"]

    def gpus():
        return [gpu for job in recorded() for gpu in job["gpus"]]

    wait_until(lambda: gpus() and gpus()[0].get("mean_busy_percent") and gpus()[1]["shared"])
    assert daemon.cli("jobs", "42").stdout.startswith("slurm 42 (root): running since 2")
    processes.end(pid)
    wait_until(lambda: "ended" in recorded()[0])
    heading, columns, first, second = words(daemon.cli("jobs", "42").stdout)
    assert heading[4] == "to" and columns[:6] == "GPU TIME BUSY PEAK PEAK VRAM".split()
    assert [first[0], *first[2:6]] == "1 80% 80% 3.0 GiB".split() and second[-1] == "shared"
    assert daemon.cli_json("jobs", "42")["jobs"] == recorded()
    table = rows(daemon.cli("jobs", "--csv", "--since", "1h").stdout)
    assert sorted((r["id"], r["index"]) for r in table) == [("42", "1"), ("42", "2"), ("43", "2")]


def test_pick_by_what_goes_on(lab, processes):
    for card in range(8):
        processes.node.set_sensor(card, "gpu_busy_percent", 0 if card in (1, 6) else 90)
    processes.start({0: GIB, 1: GIB, 2: GIB, 3: GIB, 5: GIB})
    daemon = lab.start(processes.node)
    assert daemon.cli("pick", "--count=3", "--free").stdout == "4,6,7\n"
    assert daemon.cli("pick", "--count=2", "--where", "busy_percent<5").stdout == "1,6\n"
    assert daemon.cli("pick", "--count=4", "--free", status=1).stdout == ""
    saved = daemon.cli("query", "--json").stdout
    for live in "--free", "--where=busy_percent<5":
        assert "saved" in cli("pick", "--count=1", live, "--from=-", input=saved, status=3).stderr
