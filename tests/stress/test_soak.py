"""Thirty days of jobs, faults, restarts and a clock that jumps: nothing grows and nothing is lost.

The time of day moves on by an hour at a time, and the sampler takes some samples in each.
"""

from itertools import count
import random

from harness.health import becomes, restart, start_healthy
from harness.limits import descriptors_at_rest, peak_resident_bytes
from harness.process import resident_bytes, wait_until
from sim.processes import GIB, Processes, slurm

DAYS = 30
HOUR = 3600
JOBS_AN_HOUR = 4
FAST = "--interval", "0.02"
GROWTH_MAX = 1 << 20
BYTES_PER_RECORD_MAX = 1000
LOG_BYTES_MAX = 2 << 20  # of SQLite's write-ahead log


def break_memory(node, card, day):
    node.set_sensor(card, "ras/umc_err_count", f"ue: {day + 1}\nce: 0")
    return "ecc_errors_rose", lambda: None


def overheat(node, card, day):
    node.set_sensor(card, "hwmon/temp2_input", 114000)
    return "too_hot", lambda: node.set_sensor(card, "hwmon/temp2_input", 60000)


def hang(node, card, day):
    fault = node.sensor_fault(card, "hwmon/temp1_input")
    node.inject(fault)
    return "gpu_unresponsive", lambda: node.withdraw(fault)


def lose(node, card, day):
    removed = node.remove_card(card)
    return "gpu_lost", lambda: node.restore_card(removed)


INCIDENTS = break_memory, overheat, hang, lose


class Month:
    def __init__(self, lab):
        self.lab = lab
        self.random = random.Random(30)
        self.node = lab.boot("mi210-x8")
        self.node.set_clock_ahead(100 * 24 * HOUR)  # so that it can also go back
        self.processes = Processes(self.node)
        self.daemon = start_healthy(lab, self.node, *FAST)
        self.job_ids = count(1)
        self.jobs = set()
        self.errors = []

    def move_clock(self, seconds):
        self.node.set_clock_ahead(self.node.clock_ahead + seconds)

    def run_jobs(self):
        ids = [next(self.job_ids) for _ in range(JOBS_AN_HOUR)]
        gpus = range(len(self.node.gpus))
        pids = [self.processes.start({self.random.choice(gpus): GIB}, slurm(id)) for id in ids]
        for id in ids:
            wait_until(lambda: self.daemon.call("jobs", id=id)["jobs"])
        self.move_clock(HOUR)
        for pid in pids:
            self.processes.end(pid)
        self.jobs |= set(map(str, ids))

    def standing_errors(self):
        problems = self.daemon.call("health")["problems"]
        return [problem["code"] for problem in problems if problem["severity"] == "error"]

    def suffer(self, day, may_restart):
        incident = INCIDENTS[day % len(INCIDENTS)]
        card = self.random.randrange(len(self.node.machine.cards))
        address = self.node.machine.cards[card].address
        code, repair = incident(self.node, card, day)
        wait_until(lambda: code in self.standing_errors())
        self.errors.append((code, address))
        self.move_clock(self.random.randint(-48, 48) * HOUR)
        if may_restart:
            self.daemon = restart(self.lab, self.daemon, *FAST)
        assert code in self.standing_errors()
        repair()
        wait_until(lambda: self.daemon.call("clear") and not self.standing_errors())
        becomes(self.daemon, 0)

    def live(self, days, may_restart):
        for day in days:
            for hour in range(24):
                if hour == 12:
                    self.suffer(day, may_restart)
                self.run_jobs()


def test_thirty_days(lab, report, scale):
    """The last two thirds have no restart, which would hide a leak."""
    third = max(len(INCIDENTS), int(DAYS * scale / 3))
    month = Month(lab)
    month.live(range(third), may_restart=True)
    month.live(range(third, 2 * third), may_restart=False)
    daemon = month.daemon
    open_before, memory_before = descriptors_at_rest(daemon), resident_bytes(daemon.pid)
    month.live(range(2 * third, 3 * third), may_restart=False)
    growth = resident_bytes(daemon.pid) - memory_before
    assert descriptors_at_rest(daemon) <= open_before
    assert growth < GROWTH_MAX or scale < 1

    events = daemon.call("events", limit=10000)["events"]
    began = [e for e in events if e["kind"] == "problem_began" and e["severity"] == "error"]
    # A card that comes back is on the bus for a moment before the driver has it.
    began = [event for event in began if event["code"] != "gpu_not_initialized"]
    assert [(event["code"], event["pci_address"]) for event in began] == month.errors
    jobs = daemon.call("jobs", limit=10000)["jobs"]
    assert sorted(job["id"] for job in jobs) == sorted(month.jobs)
    assert all(job["started"] <= job["ended"] for job in jobs)

    history, log = (daemon.socket.with_suffix(f".sock.history.{end}") for end in ("db", "db-wal"))
    assert history.stat().st_size < (len(events) + len(jobs)) * BYTES_PER_RECORD_MAX
    assert log.stat().st_size < LOG_BYTES_MAX
    what = f"{3 * third} days, {len(jobs)} jobs, {len(began)} errors"
    report.under(f"{what}: peak memory", peak_resident_bytes(daemon.pid), 32e6, "B")
    report.note(f"{what}: growth in the last third", max(0, growth), "B")
    report.note(f"{what}: history", history.stat().st_size, "B")
