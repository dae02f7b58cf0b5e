import pytest

from harness.lab import Lab
from harness.timing import Report
from sim.standin import StandIn

REPORT = Report()
MACHINES = {1: "mi210", 8: "mi210-x8", 63: "gfx90a-cpx", 256: "mi210-x256"}


@pytest.fixture(scope="session", params=MACHINES)
def sized(request):
    """The number of GPUs, and a daemon that has probed them."""
    with Lab() as lab:
        standin = StandIn() if request.param > 128 else None
        daemon = lab.start(lab.boot(MACHINES[request.param], standin=standin))
        assert sum(gpu["usable"] for gpu in daemon.call("query")["gpus"]) == request.param
        yield request.param, daemon


@pytest.fixture
def report():
    return REPORT


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures, on a simulated driver")
    for line in REPORT.lines():
        terminalreporter.line(line)
