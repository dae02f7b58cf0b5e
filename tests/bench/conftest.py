import pytest

from harness.timing import Report

REPORT = Report()


@pytest.fixture
def report():
    return REPORT


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("figures, on a simulated driver")
    for line in REPORT.lines():
        terminalreporter.line(line)
