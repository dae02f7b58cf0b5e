"""The daemon's config file."""

import signal

import pytest

from harness.docs import man_examples
from harness.health import becomes, start_healthy, stays, verdict
from harness.process import run
from sim.node import built


def check(tmp_path, text, status):
    path = tmp_path / "gpuinfod.conf"
    path.write_bytes(text.encode())
    result = run(built("gpuinfod"), "--check-config", "--config", path, status=status)
    assert result.stdout == ""
    return result.stderr.replace(str(path), "FILE")


@pytest.fixture
def configured(lab):
    """A daemon, and a function that rewrites its config and reloads it."""
    path = lab.folder() / "gpuinfod.conf"
    path.write_text("")
    daemon = start_healthy(lab, "mi210-x8", "--config", str(path))

    def reload(text):
        path.write_bytes(text.encode())
        daemon.process.send_signal(signal.SIGHUP)

    return daemon, reload


def test_manuals_example(configured):
    daemon, reload = configured
    [example] = man_examples("gpuinfod.conf.5")
    daemon.node.set_sensor(0, "hwmon/power1_cap", 100_000_000)
    daemon.node.set_sensor(0, "hwmon/power1_cap_default", 300_000_000)
    becomes(daemon, 0, "warning power_cap_lowered")
    reload(example)
    becomes(daemon, 0)


@pytest.mark.parametrize(
    "text",
    [
        "[health]\nexpect = 9\n",
        "\ufeff; a comment\r\n\r\n[ Health ]\r\n\t EXPECT=9 ; why\r\n# another",
        "[severity]\ngpu_reset: Ignore\n  [health]\n  expect: 9",
        "[health] # ours\nexpect = 9  # one spare\n",
    ],
)
def test_expect_however_it_was_saved(configured, text):
    daemon, reload = configured
    reload(text)
    assert "8 of 9" in becomes(daemon, 1, "error too_few_gpus")[0]["message"]
    assert verdict(daemon, "--expect", "10") == (1, ["error too_few_gpus"])


def test_severities(configured):
    daemon, reload = configured
    daemon.node.set_sensor(2, "ras/umc_err_count", "ue: 1\nce: 0")
    [first] = becomes(daemon, 1, "error ecc_errors_rose")
    reload("[severity]\necc_errors_rose = warning\n")
    assert becomes(daemon, 0, "warning ecc_errors_rose")[0]["since"] == first["since"]
    reload("[severity]\necc_errors_rose = ignore\n")
    becomes(daemon, 0)
    reload("")
    becomes(daemon, 1, "error ecc_errors_rose")


def test_rule(configured):
    daemon, reload = configured
    rule = "[rule warm]\nwhere = temperatures.celsius>90\nwhere = numa_node=1\nseverity = error\n"
    rule += "where = driver.name=amdgpu\n"
    for card in 0, 5:
        daemon.node.set_sensor(card, "hwmon/temp3_input", 95000)
    reload(rule + "for = 1h\n")
    stays(daemon, 0)
    reload(rule + "for = 0.2s\n")
    [problem] = becomes(daemon, 1, "error warm")
    assert problem["gpus"] == [5] and "celsius>90 and numa_node=1" in problem["message"]
    reload("")
    becomes(daemon, 0)
    reload(rule)
    becomes(daemon, 1, "error warm")
    daemon.node.set_sensor(5, "hwmon/temp3_input", 50000)
    becomes(daemon, 0)


def test_old_settings_stand_after_a_mistake(configured):
    daemon, reload = configured
    reload("[health]\nexpect = 9\n")
    becomes(daemon, 1, "error too_few_gpus")
    reload("[health]\nexpect = 8\n[oops]\n")
    problems = becomes(daemon, 1, "error too_few_gpus", "warning config_invalid")
    assert "gpuinfod.conf:3:" in problems[1]["message"] and "gpuinfod.conf:3:" in daemon.log()
    reload("[health]\nexpect = 8\n")
    becomes(daemon, 0)


@pytest.mark.parametrize(
    "text, line, mention",
    [
        ("expect = 8", 1, "before any section"),
        ("[health]\n\nexpekt = 8", 3, "did you mean 'expect'"),
        ("[health]\nexpect = eight", 2, "whole number"),
        ("[health]\nexpect = 8\n[Health]\nexpect = 4", 4, "line 2 already"),
        ("[health]\nexpect", 2, "neither"),
        ("[health\nexpect = 8", 1, "neither"),
        ("[health] expect = 8", 1, "a line to itself"),
        ("[helth]", 1, "unknown section"),
        ("[severity]\ntoo_hott = error", 2, "did you mean 'too_hot'"),
        ("[severity]\ntoo_hot = fatal", 2, "error, warning or ignore"),
        ("[severity]\nprobe_timeout = ignore", 2, "cannot be ignored"),
        ("[processes]\nprivate = maybe", 2, "yes or no"),
        ("[rule]", 1, "needs a name"),
        ("\f[rule]\nwhere = index=0", 1, "needs a name"),
        (" \ufeff[rule]\nwhere = index=0", 1, "needs a name"),
        ("[rule a-b]", 1, "needs a name"),
        ("[rule too_hot]", 1, "own problems"),
        ("\n[rule a]\nfor = 5m", 2, "no where"),
        ("[rule a]\nwhere = celsius>90", 2, "unknown field 'celsius'"),
        ("[rule a]\nwhere = healthy=false", 2, "follow from the rules"),
        ("[rule a]\nwhere = index=0\nfor = soon", 3, "no duration"),
        ("[rule a]\nwhere = index=0\n[rule a]", 3, "line 1 already"),
        ("[rule a]\nwhere = name=" + "gfx90a," * 40 + "\n", 2, "more than"),
        ("[health]\nexpect = 8\0 9\n", 2, "NUL"),
        ("".join(f"[rule r{n}]\nwhere = index=0\n" for n in range(65)), 129, "more than 64"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_mistake_is_named_with_its_line(tmp_path, text, line, mention):
    message = check(tmp_path, text, 2)
    assert f"FILE:{line}: " in message and mention in message


def test_check_config(tmp_path):
    assert check(tmp_path, "[health]\nexpect = 8\n", 0) == ""
    for path in tmp_path / "absent", tmp_path:
        assert f"cannot read {path}" in run(built("gpuinfod"), "--config", path, status=2).stderr
