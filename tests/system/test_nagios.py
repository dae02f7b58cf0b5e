"""health --nagios follows the conventions for plugins."""

import re

import pytest

from harness.docs import example, replay
from harness.fleet import clone, lines
from harness.process import cli

STATES = ["OK", "WARNING", "CRITICAL", "UNKNOWN"]
DATA = r"\w+=\d+;[\d:]*;[\d:]*;0"


def check(status, *args, **options):
    """The text and the performance data of the one line."""
    line = cli("health", "--nagios", *args, status=status, **options).stdout
    match = re.fullmatch(rf"GPU {STATES[status]} - ([^|\n]+?)(?: \|((?: {DATA})+))?\n", line)
    assert match, line
    return match[1], match[2]


@pytest.fixture
def host(served):
    return served("mi210-x8").call("query")


def test_example(served):
    daemon = served("mi210-x8")
    replay(example("clusters.md", "--nagios"), lambda line: daemon.cli(*line.split()[1:]))


def test_command_of_the_nhc_example(served):
    line, _, command = example("clusters.md", "check_cmd_status").partition(" gpuinfo-cli ")
    assert line.endswith("-r 0")
    served("mi210-x8").cli(*command.split(), status=0)
    served("mi210").cli(*command.split(), status=1)


def test_critical(served):
    text, data = check(2, "--expect=9", "--socket", served("mi210-x8").socket)
    assert text.startswith("too_few_gpus: 8 of 9") and "usable_gpus=8;;9:;0 errors=1;" in data


def test_warning_with_any_text(host):
    host["problems"] = [{"code": "a", "severity": "warning", "message": "b | c=1\nd"}] * 2
    text, data = check(1, "--from=-", input=lines(host))
    assert text == r"a: b / c=1\x0ad (2 problems in all)" and " warnings=2;" in data


def test_unknown(host, tmp_path):
    assert "cannot reach" in check(3, "--socket", tmp_path / "none")[0]
    assert "--json" in check(3, "--json")[0]
    assert "one node" in check(3, "--from=-", input=lines(host, clone(host, "b")))[0]
    assert "cannot use" in check(3, "--from=-", input=lines(host) + "{")[0]
    del host["healthy"]
    assert "no verdict" in check(3, "--from=-", input=lines(host))[0]
