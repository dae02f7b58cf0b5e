import pytest

from harness.lab import Lab
from harness.process import wait_until
from harness.timing import Report
from sim.processes import GIB, Processes, slurm
from sim.standin import StandIn

REPORT = Report()
MACHINES = {1: "mi210", 8: "mi210-x8", 63: "gfx90a-cpx", 256: "mi210-x256"}


def make_history(lab, node):
    """Each card's power cap is lowered and raised again, which makes two events."""
    daemon = lab.start(node, "--interval", "0.2")
    cards = range(len(node.machine.cards))
    assert daemon.call("health")["healthy"]
    cap = int(daemon.call("status")["gpus"][0]["power_cap_watts"] * 1e6)
    for step, microwatts in enumerate([cap // 3, cap], 1):
        for card in cards:
            node.set_sensor(card, "hwmon/power1_cap", microwatts)
        wait_until(lambda: len(daemon.call("events")["events"]) >= step * len(cards))
    daemon.stop()


@pytest.fixture(scope="session", params=MACHINES)
def sized(request):
    """The number of GPUs, and a daemon that has a history and a job on every second GPU."""
    count = request.param
    with Lab() as lab:
        node = lab.boot(MACHINES[count], standin=StandIn() if count > 128 else None)
        processes = Processes(node)
        for gpu in range(1, count, 2):
            processes.start({gpu: GIB}, slurm(gpu))
        make_history(lab, node)
        daemon = lab.start(node)
        assert sum(gpu["usable"] for gpu in daemon.call("query")["gpus"]) == count
        wait_until(lambda: len(daemon.call("jobs")["jobs"]) == count // 2)
        yield count, daemon


@pytest.fixture
def report():
    return REPORT


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures, on a simulated driver")
    for line in REPORT.lines():
        terminalreporter.line(line)
