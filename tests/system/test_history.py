"""Events, clear, and what the daemon does when its own files fail."""

from contextlib import closing
from datetime import datetime, timezone
import errno
import json
import os
from pathlib import Path
import random
import re
import resource
import sqlite3
import subprocess
import time

import pytest

from harness.health import QUICK, becomes, restart, start_healthy, stays, verdict
from harness.limits import USERS, acting_as, constant, needs_root
from harness.process import SOURCE, wait_until
from harness.rpc import RpcError
from sim.machines import MI210
from sim.node import built

BOOT_ID = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
EARLIER_BOOT = "00000000-0000-0000-0000-000000000000"


def state_file(daemon):
    return Path(f"{daemon.socket}.seen")


def history_file(daemon):
    return Path(f"{daemon.socket}.history.db")


def remove_history(daemon):
    for path in daemon.socket.parent.glob("*.history.db*"):
        path.unlink()


def happened(daemon, **params):
    events = daemon.call("events", **params)["events"]
    return [" ".join(filter(None, (event["kind"], event.get("code")))) for event in events]


def break_memory(daemon, card=0, count=1):
    daemon.node.set_sensor(card, "ras/umc_err_count", f"ue: {count}\nce: 0")


def reboot(lab, daemon):
    """The socket's folder is emptied, and all that was saved is of an earlier boot."""
    daemon.stop()
    state_file(daemon).unlink()
    with closing(sqlite3.connect(history_file(daemon))) as db, db:
        db.execute("UPDATE saved SET value = replace(value, ?, ?)", (BOOT_ID, EARLIER_BOOT))
    return lambda: lab.start(daemon.node, *QUICK)


def test_life_of_a_problem(lab):
    daemon = start_healthy(lab)
    assert happened(daemon) == []
    break_memory(daemon, 2)
    [problem] = becomes(daemon, 1, "error ecc_errors_rose")
    since = datetime.strptime(problem["since"], "%Y-%m-%dT%H:%M:%SZ").replace(tzinfo=timezone.utc)
    assert abs(since.timestamp() - time.time()) < 120
    assert daemon.call("clear")["cleared"] == [problem]
    fault = daemon.node.sensor_fault(5, "hwmon/temp1_input", errno.EIO)
    daemon.node.inject(fault)
    becomes(daemon, 0, "warning sensor_read_failed")
    daemon.node.withdraw(fault)
    becomes(daemon, 0)

    began, cleared, *rest = events = daemon.call("events")["events"]
    assert happened(daemon) == [
        "problem_began ecc_errors_rose",
        "problem_cleared ecc_errors_rose",
        "problem_began sensor_read_failed",
        "problem_ended sensor_read_failed",
    ]
    assert all(began[key] == problem[key] for key in ("severity", "pci_address", "gpus", "message"))
    assert cleared["uid"] == os.geteuid() and f"cleared by uid {os.geteuid()}" in daemon.log()
    assert daemon.call("events", gpu=5)["events"] == rest
    assert daemon.call("events", gpu=problem["pci_address"][5:].upper())["events"] == events[:2]
    assert daemon.call("events", after=cleared["id"])["events"] == rest
    assert daemon.call("events", since="1h")["events"] == events
    assert daemon.call("events", since="2999-01-01T00:00:00Z")["events"] == []
    latest = daemon.call("events", limit=2)
    assert latest["events"] == rest and latest["truncated"]
    assert restart(lab, daemon).call("events")["events"] == events


@pytest.mark.parametrize(
    "params", [{"since": "soon"}, {"gpu": 8}, {"gpu": "x"}, {"limit": 10001}, {"after": -1}]
)
def test_bad_filter(served, params):
    with pytest.raises(RpcError):
        served("mi210-x8").call("events", **params)


def test_gpus_come_go_and_are_repartitioned(lab):
    daemon = start_healthy(lab, "gfx90a-spx")
    daemon.node.repartition(1, "DPX")
    wait_until(lambda: "repartitioned" in happened(daemon))
    daemon.node.add_card(MI210, "0001:41:00.0")
    wait_until(lambda: "gpu_added" in happened(daemon))
    # A scan may meet the card before it has its KFD node, which is a problem for that moment.
    assert [e for e in happened(daemon) if "problem" not in e] == ["repartitioned", "gpu_added"]
    address = daemon.node.remove_card(8).address
    wait_until(lambda: "problem_began gpu_lost" in happened(daemon))
    wait_until(lambda: "gpu_removed" in happened(daemon, gpu=address))
    [first] = [e for e in daemon.call("events")["events"] if e["kind"] == "repartitioned"]
    assert first["gpus"] == [1, 2] and "from SPX to DPX" in first["message"]


def test_reboot_ends_damage_and_shows_what_changed(lab):
    daemon = start_healthy(lab)
    daemon.node.remove_card(7)
    becomes(daemon, 1, "error gpu_lost")
    before = happened(daemon)
    boot = reboot(lab, daemon)
    daemon.node.machine.driver_version = "6.10.5"
    daemon.node.set_sensor(3, "vbios_version", "113-NEW")
    daemon = boot()
    assert verdict(daemon) == (0, [])
    after = ["booted", "problem_ended gpu_lost", "driver_changed", "firmware_changed"]
    assert happened(daemon) == before + after
    assert "from 6.8.5 to 6.10.5" in daemon.call("events")["events"][-2]["message"]


def test_clear_chooses(lab):
    daemon = start_healthy(lab)
    break_memory(daemon, 1)
    break_memory(daemon, 2)
    daemon.node.set_sensor(2, "ras/gfx_err_count", "ue: 0\nce: 0\nde: 3")
    becomes(daemon, 1, *["error ecc_errors_rose"] * 2, "warning ecc_deferred")

    def clear(**params):
        return [(p["code"], p["gpus"]) for p in daemon.call("clear", **params)["cleared"]]

    assert clear(gpus=[]) == clear(codes=[]) == clear(gpus=[0]) == clear(codes="gpu_lost") == []
    assert clear(gpus=[2], codes=["ECC_errors_rose"]) == [("ecc_errors_rose", [2])]
    assert clear() == [("ecc_errors_rose", [1]), ("ecc_deferred", [2])]
    stays(restart(lab, daemon), 0)


@pytest.mark.parametrize(
    "params, mention",
    [
        ({"codes": ["too_hot"]}, "not damage"),
        ({"codes": ["gpu_lots"]}, "did you mean 'gpu_lost'"),
        ({"gpus": [8]}, "no GPU 8"),
        ({"gpus": 0}, "array"),
    ],
)
def test_clear_names_a_mistake(served, params, mention):
    with pytest.raises(RpcError, match=mention):
        served("mi210-x8").call("clear", **params)


@needs_root
def test_clear_is_refused_to_other_users(lab):
    daemon = start_healthy(lab, "mi210")
    break_memory(daemon)
    becomes(daemon, 1, "error ecc_errors_rose")
    with acting_as(USERS[0]), daemon.connect() as client:
        client.send({"jsonrpc": "2.0", "method": "clear"})
        with pytest.raises(RpcError) as refusal:
            client.call("clear")
    assert refusal.value.code == -32003
    assert verdict(daemon) == (1, ["error ecc_errors_rose"])


def test_sigkill_loses_no_error(lab):
    """Each fault is gone again by the time of the restart, so only the memory can tell of it."""
    daemon, delays = start_healthy(lab, "mi210"), random.Random(1)
    for round in range(1, 9):
        break_memory(daemon)
        becomes(daemon, 1, "error ecc_errors_rose")
        time.sleep(delays.choice([0, 0, 0.001, 0.01]))
        daemon.kill()
        break_memory(daemon, count=0)
        daemon = restart(lab, daemon)
        assert verdict(daemon) == (1, ["error ecc_errors_rose"])
        daemon.call("clear")
        cycle = ["problem_began ecc_errors_rose", "problem_cleared ecc_errors_rose"]
        assert happened(daemon) == cycle * round


def test_state_file_of_the_first_release(lab):
    node = lab.boot("mi210-x8")
    lines = [f"boot {BOOT_ID}", *(card.address for card in node.machine.cards), ""]
    lost = node.remove_card(3)
    (node.root / "run").mkdir()
    (node.root / "run/gpuinfo.sock.seen").write_text("\n".join(lines))
    daemon = lab.start(node)
    assert becomes(daemon, 1, "error gpu_lost")[0]["pci_address"] == lost.address
    daemon.stop()
    remove_history(daemon)
    state_file(daemon).write_text("\r\n\r\n".join([f"boot {EARLIER_BOOT}", *lines[1:]]))
    assert verdict(lab.start(node)) == (0, [])


def test_files_of_version_1_open_whole(lab):
    """The saved node had an ECC error on GPU 1, under a job, and had lost its last GPU."""
    node = lab.boot("mi210-x8")
    node.remove_card(7)
    (node.root / "run").mkdir()
    saved = SOURCE / "tests/saved"
    state = (saved / "state-1.json").read_text().replace(EARLIER_BOOT, BOOT_ID)
    (node.root / "run/gpuinfo.sock.seen").write_text(state)
    with closing(sqlite3.connect(node.root / "run/gpuinfo.sock.history.db")) as db:
        db.executescript((saved / "history-1.sql").read_text().replace(EARLIER_BOOT, BOOT_ID))
    daemon = lab.start(node)
    problems = becomes(daemon, 1, "error ecc_errors_rose", "error gpu_lost")
    assert {problem["since"] for problem in problems} == set(json.loads(state)["since"].values())
    expected = ["problem_began ecc_errors_rose", "gpu_removed", "problem_began gpu_lost"]
    assert happened(daemon)[:3] == expected
    (job,) = daemon.call("jobs")["jobs"]
    (gpu,) = job["gpus"]
    assert (job["kind"], job["id"], job["user"], "ended" in job) == ("slurm", "42", "root", True)
    assert (gpu["peak_vram_bytes"], gpu["problems"]) == (1 << 30, ["ecc_errors_rose"])


SPOILERS = {
    "NULs": lambda path: path.write_bytes(b"\0" * len(path.read_bytes())),
    "empty": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-40]),
    "old and cut short": lambda path: path.write_text(f"boot {BOOT_ID}\n0000:03:00.0\n0000:2"),
    "old and cut in its first line": lambda path: path.write_text(f"boot {BOOT_ID[:9]}"),
    "unreadable": lambda path: (path.unlink(), path.mkdir()),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
@pytest.mark.parametrize("has_history", [True, False])
def test_spoilt_state_file(lab, spoiler, has_history):
    daemon = start_healthy(lab)
    daemon.node.remove_card(3)
    becomes(daemon, 1, "error gpu_lost")
    daemon.stop()
    SPOILERS[spoiler](state_file(daemon))
    if not has_history:
        remove_history(daemon)
    expected = (1, "error gpu_lost", "warning state_damaged")
    expected = expected if has_history else (3, "warning state_lost")
    for _ in range(2):
        daemon = restart(lab, daemon)
        assert str(state_file(daemon)) in becomes(daemon, *expected)[-1]["message"]
    assert Path(f"{state_file(daemon)}.damaged").exists()
    daemon.call("clear")
    assert verdict(daemon) == (0, [])


def test_deleted_state_file_forgets_nothing(lab):
    daemon = start_healthy(lab)
    daemon.node.remove_card(3)
    becomes(daemon, 1, "error gpu_lost")
    daemon.stop()
    state_file(daemon).unlink()
    assert verdict(restart(lab, daemon)) == (1, ["error gpu_lost"])


@pytest.mark.parametrize("offset", [0, 4096])
def test_corrupt_history_is_kept_and_replaced(lab, offset):
    daemon = start_healthy(lab, "mi210")
    break_memory(daemon)
    becomes(daemon, 1, "error ecc_errors_rose")
    [last] = daemon.call("events")["events"]
    daemon.stop()
    good = history_file(daemon).read_bytes()
    bad = good[:offset] + b"\xa5" * (len(good) - offset)
    history_file(daemon).write_bytes(bad)
    daemon = restart(lab, daemon)
    problems = becomes(daemon, 1, "error ecc_errors_rose", "warning history_damaged")
    kept = Path(re.search(r"kept as (\S+),", problems[1]["message"])[1])
    assert kept.read_bytes() == bad
    assert "problem_began history_damaged" in happened(daemon, after=last["id"])
    kept.unlink()
    becomes(daemon, 1, "error ecc_errors_rose")


def test_history_of_a_later_release_is_left_alone(lab):
    daemon = start_healthy(lab, "mi210")
    daemon.stop()
    with closing(sqlite3.connect(history_file(daemon))) as db:
        db.execute("PRAGMA user_version = 1000")
    before = history_file(daemon).read_bytes()
    [problem] = becomes(restart(lab, daemon), 0, "warning history_unavailable")
    assert "newer gpuinfo" in problem["message"] and history_file(daemon).read_bytes() == before


def test_folder_that_cannot_be_used(lab):
    obstacle = lab.folder() / "file"
    obstacle.write_text("")
    daemon = lab.start("mi210", *QUICK, STATE_DIRECTORY=f"{obstacle}/state:/other")
    [problem] = becomes(daemon, 0, "warning history_unavailable")
    assert f"{obstacle}/state/history.db: Not a directory" in problem["message"]
    with pytest.raises(RpcError, match="Not a directory") as failure:
        daemon.call("events")
    assert failure.value.code == constant("RPC_NOT_KNOWN")
    break_memory(daemon)
    becomes(daemon, 1, "error ecc_errors_rose", "warning history_unavailable")
    obstacle.unlink()
    obstacle.mkdir()
    becomes(daemon, 1, "error ecc_errors_rose")
    assert "problem_began ecc_errors_rose" in happened(daemon), "it waited in memory"
    assert (obstacle / "state/history.db").stat().st_mode & 0o777 == 0o600


def test_full_disk(lab):
    """A limit on the size of files makes each write fail, as a full disk does."""
    daemon = start_healthy(lab, "mi210", "--state-dir", str(lab.folder()))
    assert happened(daemon) == []
    before = resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (0, before[1]))
    break_memory(daemon)
    warnings = "warning history_unavailable", "warning state_not_saved"
    becomes(daemon, 1, "error ecc_errors_rose", *warnings)
    assert happened(daemon) == [] and daemon.cli("arch").stdout == "gfx90a\n"
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, before)
    becomes(daemon, 1, "error ecc_errors_rose")
    assert happened(daemon)[0] == "problem_began ecc_errors_rose"


def test_history_that_is_locked_holds_up_no_answer(lab):
    daemon = start_healthy(lab, "mi210")
    assert happened(daemon) == []
    with closing(sqlite3.connect(history_file(daemon), isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        break_memory(daemon)
        becomes(daemon, 1, "error ecc_errors_rose", "warning history_unavailable")
    becomes(daemon, 1, "error ecc_errors_rose")
    assert happened(daemon)[0] == "problem_began ecc_errors_rose"


def test_history_that_is_moved_away_and_back_stays_whole(lab):
    daemon = start_healthy(lab, "mi210")
    break_memory(daemon)
    wait_until(lambda: happened(daemon) == ["problem_began ecc_errors_rose"])
    archive = history_file(daemon).rename(daemon.node.root / "archive.db")
    assert happened(daemon) == []
    daemon.cli("clear")
    assert happened(daemon) == ["problem_cleared ecc_errors_rose"]
    archive.rename(history_file(daemon))
    assert happened(daemon) == ["problem_began ecc_errors_rose"]


def test_since_goes_by_the_time_even_if_the_clock_was_set_back(lab):
    daemon = start_healthy(lab, "mi210")
    daemon.stop()
    with closing(sqlite3.connect(history_file(daemon))) as db, db:
        rows = ((1000 * second, str(second)) for second in (1, 9, 2, 7, 3))
        db.executemany("INSERT INTO events (time_ms, kind) VALUES (?, ?)", rows)
    daemon, since = restart(lab, daemon), "1970-01-01T00:00:05Z"
    assert happened(daemon, since=since) == ["9", "7"]
    assert happened(daemon, since=since, after=2) == happened(daemon, since=since, limit=1) == ["7"]
    assert happened(daemon, since="1970-01-02") == []


def test_following_with_a_limit_of_0_shows_only_new_events(lab):
    daemon = start_healthy(lab, "mi210")
    break_memory(daemon)
    wait_until(lambda: happened(daemon))
    out = lab.folder() / "out"
    with out.open("w") as file:
        command = built("gpuinfo-cli"), "events", "--follow", "--limit", "0", "--csv"
        follower = lab.enter_context(subprocess.Popen(command, env=daemon.env(), stdout=file))
    lab.callback(follower.kill)
    wait_until(out.read_text)
    daemon.cli("clear")
    wait_until(lambda: "problem_cleared" in out.read_text())
    assert "problem_began" not in out.read_text()


def test_history_is_bounded(lab):
    kept = 200_000
    daemon = start_healthy(lab, "mi210")
    daemon.stop()
    with closing(sqlite3.connect(history_file(daemon))) as db, db:
        rows = ((id, "x" * (1000 if id > kept - 10000 else 1)) for id in range(1, kept + 1))
        db.executemany(
            "INSERT INTO events (id, time_ms, kind, message) VALUES (?, 0, 'k', ?)", rows
        )
    daemon = restart(lab, daemon)
    break_memory(daemon)
    wait_until(lambda: happened(daemon, limit=1) == ["problem_began ecc_errors_rose"])
    large = daemon.call("events", limit=10000)
    assert large["truncated"] and 1000 < len(large["events"]) < 10000
    daemon.stop()
    with closing(sqlite3.connect(history_file(daemon))) as db:
        assert db.execute("SELECT min(id), count(*) FROM events").fetchone() == (2, kept)
