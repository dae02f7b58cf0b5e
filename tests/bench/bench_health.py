"""How soon a fault shows, what watching costs, and reading a long history."""

from contextlib import closing
import sqlite3
import time

import pytest

from harness.health import becomes
from harness.process import cpu_seconds, resident_bytes
from harness.timing import time_commands
from sim.node import built

PERIOD = 0.5


def delete(name):
    return lambda node: (node.root / name).unlink()


def sensor(name, value):
    return lambda node: node.set_sensor(0, name, value)


# The cause, the problem, the periods until its rule is met, and those allowed after that.
FAULTS = {
    "a deleted /dev/kfd": (delete("dev/kfd"), "error kfd_missing", 0, 2),
    "heat": (sensor("hwmon/temp2_input", 114000), "error too_hot", 2, 2),
    "a narrow link": (sensor("current_link_width", 4), "warning pcie_degraded", 0, 2),
    "a low cap": (sensor("hwmon/power1_cap", 100_000_000), "warning power_cap_lowered", 0, 2),
    "an ECC error": (sensor("ras/umc_err_count", "ue: 1\nce: 0"), "error ecc_errors_rose", 0, 7),
}


@pytest.mark.parametrize("name", FAULTS)
def bench_time_to_notice(lab, report, name):
    """Each fault comes just after a sample, which is the worst moment."""
    cause, problem, rule_periods, allowed = FAULTS[name]
    daemon = lab.start("mi210", "--interval", str(PERIOD))
    becomes(daemon, 0)
    time.sleep(PERIOD - time.monotonic() % PERIOD + PERIOD / 20)
    cause(daemon.node)
    start = time.monotonic()
    becomes(daemon, 1 if problem.startswith("error") else 0, problem)
    periods = (time.monotonic() - start) / PERIOD - rule_periods
    report.under(f"until {name} shows", periods, allowed, "periods")


@pytest.mark.parametrize("machine, gpus, percent", [("mi210-x8", 8, 0.1), ("gfx90a-cpx", 63, 0.3)])
def bench_idle(lab, report, machine, gpus, percent):
    """Thirty seconds hold six samples, and one reading of the RAS counters."""
    daemon = lab.start(machine)
    becomes(daemon, 0)
    time.sleep(3)
    before = cpu_seconds(daemon.pid)
    time.sleep(30)
    spent = cpu_seconds(daemon.pid) - before
    report.under(f"idle daemon, {gpus} GPUs: CPU", 100 * spent / 30, percent, "%")
    report.under(f"idle daemon, {gpus} GPUs: memory", resident_bytes(daemon.pid), 10e6, "B")


@pytest.mark.parametrize("days", [365, 30])
def bench_a_days_events(lab, report, days):
    daemon = lab.start("mi210-x8")
    daemon.call("events")
    daemon.stop()
    count, now_ms = 100_000, int(time.time() * 1000)
    insert = (
        "INSERT INTO events (time_ms, kind, code, severity, pci_address, pci_addresses, gpus, "
        "message) VALUES (?, 'problem_began', 'too_hot', 'error', '0000:03:00.0', "
        "'[\"0000:03:00.0\"]', '[0]', 'the junction temperature of the GPU at 0000:03:00.0 "
        "reached 114 C, past its critical 110 C; check the cooling')"
    )
    with closing(sqlite3.connect(f"{daemon.socket}.history.db")) as db, db:
        step_ms = days * 86400_000 // count
        db.executemany(insert, ((now_ms - (count - n) * step_ms,) for n in range(count)))
    daemon = lab.start(daemon.node)
    found = len(daemon.call("events", since="1d", limit=10000)["events"])
    assert abs(found - count / days) < 5
    command = [built("gpuinfo-cli"), "events", "--since", "1d", "--limit", "10000"]
    [seconds] = time_commands(command, env=daemon.env(), runs=5)
    report.under(f"events: a day's {found} out of {count}", seconds, 0.02)
